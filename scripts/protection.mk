# guard beside the other ways to restrain an agent. docs/evidence.md has the method.

DEVELOPER_TARGETS += bench-protection
.PHONY: bench-protection

# postgres-mcp needs Python 3.12 or later.
PEER_PYTHON ?= python3
PEER_BENCH = PYTHONPATH=test/support scripts/with-stage build/protection-venv/bin/python

build/protection-venv/pyvenv.cfg:
	@'$(PEER_PYTHON)' -c 'import sys; sys.exit("set PEER_PYTHON to Python 3.12 or later" if sys.version_info < (3, 12) else 0)'
	@'$(PEER_PYTHON)' -m venv $(@D)

# make bench-protection CORPORA=folder BENCH_ARGS=--verbose
bench-protection: setup build/protection-venv/pyvenv.cfg
	$(if $(CORPORA),,$(error set CORPORA to the folder that holds */queries.jsonl))
	@PIP_NO_DEPS=1 scripts/make-venv build/protection-venv bench/protection/requirements.txt
	@$(PEER_BENCH) bench/protection/compare.py '$(CORPORA)' $(BENCH_ARGS)
	@$(PEER_BENCH) bench/protection/exposure.py $(BENCH_ARGS)
	@$(PEER_BENCH) bench/protection/big_table.py
