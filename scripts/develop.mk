# Targets for trying guard out and working on it. Each gets the tools it needs,
# and none writes to the installation that PG_CONFIG names.

DEVELOPER_TARGETS = setup test-tools venv demo regress pytest lint format
.PHONY: $(DEVELOPER_TARGETS) installcheck

export PG_CONFIG

PYTEST = build/venv/bin/python -m pytest
STAGED_PYTEST = scripts/with-stage $(PYTEST)

# uv takes seconds where pip takes minutes.
MAKE_VENV = scripts/make-venv build/uv-venv scripts/uv-requirements.txt && UV=build/uv-venv/bin/uv scripts/make-venv

setup:
	@scripts/install-packages server

test-tools:
	@scripts/install-packages server python
	@scripts/install-packages test

venv: test-tools
	@$(MAKE_VENV) build/venv test/requirements.txt

demo: setup
	@scripts/with-stage scripts/demo

# make regress REGRESS='limit cost'
regress: setup
	@scripts/with-stage scripts/regress $(REGRESS)

# make pytest PYTEST_ARGS='test/test_policies.py -x'
pytest: venv
	@$(STAGED_PYTEST) $(PYTEST_ARGS)

lint format:
	@scripts/install-packages server python lint
	@$(MAKE_VENV) build/lint-venv test/requirements.txt scripts/lint-requirements.txt
	@scripts/$@

-include scripts/test.mk
-include scripts/packages.mk
-include scripts/reliability.mk
-include scripts/fault-points.mk
-include scripts/speed.mk
-include scripts/bench.mk
-include scripts/protection.mk
