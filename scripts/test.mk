# The two suites, and those of their parts that have no file of their own. docs/architecture.md lists them.

MAJORS = 14 15 16 17 18
OWN_MAJOR = $(shell '$(PG_CONFIG)' --version | sed 's/^[^0-9]*\([0-9]*\).*/\1/')
OTHER_MAJORS = $(filter-out $(OWN_MAJOR),$(MAJORS))

MAJOR_TARGETS = $(foreach kind,build test regress pytest,$(addprefix $(kind)-,$(MAJORS)))
SUITE_TARGETS = test test-all test-pytest test-slow test-frameworks test-oldest test-pgvector test-pg-upgrade \
	all-venv crewai-venv oldest-venv $(MAJOR_TARGETS)
DEVELOPER_TARGETS += $(SUITE_TARGETS)
.PHONY: $(SUITE_TARGETS)

# Every part runs, even after one has failed. They take turns, as pg_regress writes to the checkout.
EACH_PART = --no-print-directory --keep-going --jobs=1

# $(call on_major,MAJOR) COMMAND runs it against a temporary copy of that PostgreSQL, with guard in it.
on_major = pg_config=$$(scripts/get-postgres $(1)) && PG_CONFIG=$$pg_config scripts/with-stage

# $(with_runtimes) COMMAND runs it with the pinned Node.js and Go first on PATH.
with_runtimes = runtimes=$$(scripts/get-runtimes) && PATH=$$runtimes:$$PATH

# One part builds guard while the other makes the virtual environment.
test: test-tools
	@$(MAKE) --no-print-directory --keep-going --jobs=2 regress test-pytest

# The tests leave the cores idle much of the time, so the builds that later parts need are made meanwhile.
# A part waits for its build, or makes it itself, and so reports one that fails. pg_upgrade starts from 15.
BUILDS_AHEAD = $(addprefix build-,$(OTHER_MAJORS) 15 fault-points sanitize assertions)

# What "make test" leaves out: slow tests, frameworks, other runtimes and other major versions.
test-all: all-venv
	@scripts/install-packages assertions
	@scripts/in-idle-time $(MAKE) $(EACH_PART) $(BUILDS_AHEAD) > build/builds-ahead.log 2>&1 & \
	$(MAKE) $(EACH_PART) test-slow test-frameworks test-oldest test-packages $(addprefix test-,$(OTHER_MAJORS)) \
		test-pgvector test-pg-upgrade test-fault-points test-reliability test-assertions; \
	status=$$?; wait; exit $$status

# The tests of one file share a cluster, and spend much of their time waiting for it. See test/support/schedule.py.
FILES_AT_ONCE = --numprocesses=6 --dist=loadfile -p schedule

# Leaves the bytecode that every worker would otherwise compile for itself. The real run reports any error.
build/collected: | venv
	@env -u PYTHONDONTWRITEBYTECODE $(PYTEST) --collect-only > $@ 2>&1 || true

test-pytest: venv build/collected
	@$(STAGED_PYTEST) $(FILES_AT_ONCE) --quiet -m 'not slow' $(PYTEST_ARGS)

test-slow: venv build/collected
	@echo '==== Slow tests'
	@$(STAGED_PYTEST) $(FILES_AT_ONCE) --quiet -m slow $(PYTEST_ARGS)

all-venv: venv
	@scripts/install-packages test-all
	@$(MAKE_VENV) build/all-venv test/requirements.txt test/heavy/requirements.txt

crewai-venv oldest-venv: %-venv: all-venv
	@$(MAKE_VENV) build/$@ test/heavy/$*-requirements.txt

build/node/installed: test/heavy/package.json test/heavy/package-lock.json | all-venv
	@mkdir -p $(@D)
	@cp $^ $(@D)
	@$(with_runtimes) npm ci --prefix $(@D) --silent --no-audit --no-fund --ignore-scripts
	@touch $@

build/go/installed: test/heavy/go.mod test/heavy/go.sum
	@mkdir -p $(@D)
	@cp $^ $(@D)
	@$(with_runtimes) GOMODCACHE='$(abspath $(@D))/modules' go -C $(@D) mod download -modcacherw
	@touch $@

test-frameworks: all-venv crewai-venv build/node/installed build/go/installed
	@echo '==== Frameworks, PostGIS and Prometheus'
	@$(with_runtimes) scripts/with-stage build/all-venv/bin/python -m pytest --numprocesses=2 --dist=loadfile test/heavy \
		$(patsubst %,--ignore=test/heavy/test_%.py,packages pgvector upgrade) $(PYTEST_ARGS)

test-oldest: oldest-venv
	@echo "==== pgguard's oldest dependencies"
	@scripts/with-stage build/oldest-venv/bin/python -m pytest --quiet \
		$(patsubst %,test/python/test_%.py,query connections trace_logs) $(PYTEST_ARGS)
	@MCP_SERVER_PYTHON='$(abspath build/oldest-venv/bin/python)' $(STAGED_PYTEST) --quiet test/python/test_mcp.py \
		$(PYTEST_ARGS)

$(addprefix build-,$(MAJORS)): build-%: setup
	@$(call on_major,$*) true

$(addprefix test-,$(MAJORS)): test-%: regress-% pytest-%

$(addprefix regress-,$(MAJORS)): regress-%: setup
	@echo '==== PostgreSQL $*'
	@$(call on_major,$*) scripts/regress $(REGRESS)

# psql's catalog queries differ in each major. Replication, masks, habits and plans are tried on the oldest and the newest.
MAJOR_TESTS = test/test_clients.py::test_psql_describes
pytest-$(firstword $(MAJORS)) pytest-$(lastword $(MAJORS)): MAJOR_TESTS += $(FILES_AT_ONCE) test/test_replicas.py \
	test/test_lag.py test/test_logical_replica.py test/test_masks.py test/test_masks_property.py test/test_habits.py \
	test/test_type_advice.py test/test_reference_advice.py test/test_generic_plans.py test/test_generic_plans_elsewhere.py

$(addprefix pytest-,$(MAJORS)): pytest-%: venv
	@$(call on_major,$*) $(PYTEST) --quiet $(MAJOR_TESTS) $(PYTEST_ARGS)

# Debian 12 has no pgvector, so get-postgres installs it beside this major.
test-pgvector: venv
	@echo '==== pgvector'
	@$(call on_major,18) $(PYTEST) --quiet test/heavy/test_pgvector.py $(PYTEST_ARGS)

test-pg-upgrade: venv
	@echo '==== pg_upgrade from 15'
	@$(call on_major,$(lastword $(MAJORS))) $(PYTEST) --quiet test/heavy/test_upgrade.py $(PYTEST_ARGS)
