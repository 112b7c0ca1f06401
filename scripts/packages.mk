# The packages, which docs/architecture.md describes. They are written to DIST_DIR.

PACKAGE_TARGETS = dist deb wheel test-packages
DEVELOPER_TARGETS += $(PACKAGE_TARGETS)
.PHONY: $(PACKAGE_TARGETS)

DIST_DIR = build/dist

dist:
	@scripts/install-packages dist
	@scripts/package dist '$(DIST_DIR)'

deb:
	@scripts/install-packages server dist deb
	@scripts/package deb '$(DIST_DIR)'

wheel:
	@scripts/install-packages python
	@scripts/package wheel '$(DIST_DIR)'

test-packages: venv
	@scripts/install-packages dist
	@ORIGINAL_PG_CONFIG="$$('$(PG_CONFIG)' --bindir)/pg_config" \
		$(STAGED_PYTEST) test/heavy/test_packages.py $(PYTEST_ARGS)
