# Targets for trying guard out and working on it. Each gets the tools it needs,
# and none writes to the installation that PG_CONFIG names.

DEVELOPER_TARGETS = setup venv demo test regress pytest lint format
.PHONY: $(DEVELOPER_TARGETS) installcheck

export PG_CONFIG

setup:
	@scripts/install-packages server

venv:
	@scripts/install-packages server python
	@scripts/make-venv build/venv test/requirements.txt

demo: setup
	@scripts/with-stage scripts/demo

test: venv
	@scripts/with-stage build/venv/bin/python scripts/run_tests.py $(REGRESS)

# make regress REGRESS='limit cost'
regress: setup
	@scripts/with-stage scripts/regress $(REGRESS)

# make pytest PYTEST_ARGS='test/test_policies.py -x'
pytest: venv
	@scripts/with-stage build/venv/bin/python -m pytest $(PYTEST_ARGS)

lint format:
	@scripts/install-packages server python lint
	@scripts/make-venv build/lint-venv test/requirements.txt scripts/lint-requirements.txt
	@scripts/$@
