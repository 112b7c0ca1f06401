# make bench CORPORA=folder BENCH_ARGS='point size'

DEVELOPER_TARGETS += bench
.PHONY: bench

bench:
	@scripts/install-packages server python
	@scripts/install-packages test bench
	@$(MAKE_VENV) build/speed-venv test/requirements.txt bench/speed/requirements.txt
	@PYTHONPATH=test/support:bench scripts/with-stage build/speed-venv/bin/python -u -m speed \
		$(if $(CORPORA),--corpora '$(CORPORA)') $(BENCH_ARGS)
