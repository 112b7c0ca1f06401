# The error path and guard.validate with each of their steps made to fail. See src/base/fault.h.

DEVELOPER_TARGETS += build-fault-points test-fault-points
.PHONY: build-fault-points test-fault-points

WITH_FAULT_POINTS = COPT=-DGUARD_FAULT_POINTS scripts/with-stage

build-fault-points: setup
	@$(WITH_FAULT_POINTS) true

test-fault-points: venv
	@$(WITH_FAULT_POINTS) $(PYTEST) --quiet test/faults $(PYTEST_ARGS)
