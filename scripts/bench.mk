# Benchmarks. They print figures, and fail only if they cannot take them.

DEVELOPER_TARGETS += bench-advice
.PHONY: bench-advice

STAGED_BENCH = PYTHONPATH=test/support scripts/with-stage build/venv/bin/python

# make bench-advice CORPORA=folder BENCH_ARGS='--sample 1'
bench-advice: venv
	$(if $(CORPORA),,$(error set CORPORA to the folder that holds bird_minidev/))
	@$(STAGED_BENCH) bench/advice_corpus.py '$(CORPORA)' $(BENCH_ARGS)
	@$(STAGED_BENCH) bench/advice_latency.py

DEVELOPER_TARGETS += bench-ddl
.PHONY: bench-ddl

bench-ddl: venv
	@$(STAGED_BENCH) bench/ddl_overhead.py

DEVELOPER_TARGETS += bench-isolation
.PHONY: bench-isolation

bench-isolation: venv
	@build/venv/bin/python bench/isolation_overhead.py

DEVELOPER_TARGETS += bench-spreadsheets
.PHONY: bench-spreadsheets

# make bench-spreadsheets BENCH_ARGS='--megabytes 256 --rounds 1'
bench-spreadsheets: venv
	@build/venv/bin/python bench/spreadsheet_speed.py $(BENCH_ARGS)

DEVELOPER_TARGETS += bench-refusals
.PHONY: bench-refusals

# make bench-refusals CORPORA=folder
bench-refusals: venv
	$(if $(CORPORA),,$(error set CORPORA to the folder that holds */queries.jsonl))
	@$(STAGED_BENCH) bench/false_refusals.py '$(CORPORA)'

DEVELOPER_TARGETS += bench-scan
.PHONY: bench-scan

# make bench-scan CORPORA=folder
bench-scan: venv
	$(if $(CORPORA),,$(error set CORPORA to the folder that holds */schema/*.sql))
	@$(STAGED_BENCH) bench/scan_accuracy.py '$(CORPORA)'
	@$(STAGED_BENCH) bench/scan_speed.py

DEVELOPER_TARGETS += bench-search
.PHONY: bench-search

bench-search: venv
	@$(STAGED_BENCH) bench/search_speed.py $(BENCH_ARGS)

DEVELOPER_TARGETS += bench-masks
.PHONY: bench-masks

bench-masks: venv
	@$(STAGED_BENCH) bench/masks.py

DEVELOPER_TARGETS += bench-trace
.PHONY: bench-trace

# make bench-trace BENCH_ARGS='--gigabytes 0.1'
bench-trace: venv
	@$(STAGED_BENCH) bench/trace_speed.py $(BENCH_ARGS)
