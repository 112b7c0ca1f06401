# Tests that guard cannot hurt the server. docs/evidence.md describes each.

SOAK_TARGETS = soak-sqlsmith soak-flat-memory soak-memory-limit soak-changing-policy \
	soak-chaos soak-memory-sweep soak-growth
RELIABILITY_TARGETS = test-reliability test-assertions sanitize soak soak-nesting soak-masks $(SOAK_TARGETS) \
	reliability-tools build-sanitize build-assertions
DEVELOPER_TARGETS += $(RELIABILITY_TARGETS)
.PHONY: $(RELIABILITY_TARGETS)

reliability-tools: venv
	@scripts/install-packages reliability

test-reliability: reliability-tools sanitize
	@$(STAGED_PYTEST) test/reliability

sanitize: venv
	@scripts/sanitize $(REGRESS)

test-assertions: venv
	@scripts/test-assertions $(REGRESS)

build-sanitize: setup
	@scripts/sanitize --build-only

build-assertions:
	@pg_config=$$(scripts/get-postgres-with-assertions) && PG_CONFIG=$$pg_config scripts/with-stage true

# The same tests at full size. GUARD_SEED picks other random statements.
soak: soak-nesting soak-masks $(SOAK_TARGETS)

soak-nesting: venv
	@GUARD_FULL_SIZE=1 $(STAGED_PYTEST) -s test/test_nesting.py

soak-masks: venv
	@GUARD_FULL_SIZE=1 $(STAGED_PYTEST) -s test/test_masks_property.py

$(SOAK_TARGETS): soak-%: reliability-tools
	@GUARD_FULL_SIZE=1 $(STAGED_PYTEST) -s test/reliability/test_$(subst -,_,$*).py
