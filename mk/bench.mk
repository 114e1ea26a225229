# `make bench` times batchproof beside its peers on one throwaway PostgreSQL; see docs/performance.md.
# ONLY='compare memory' picks rows, and SCALE=0.1 shrinks their data for a trial.
BENCH_ENV ?= $(BUILD)/python/bench
SCALE ?= 1

.PHONY: bench

bench: $(BUILD)/batchproof test-packages dbt-env
	@scripts/need-packages bench
	@scripts/python-env $(BENCH_ENV) reladiff==0.6.0 psycopg2-binary
	@POSTGRES_PLACE=/tmp tests/with-postgres $(BENCH_ENV)/bin/python tests/bench/run.py --batchproof $(BUILD)/batchproof \
		--dbt $(DBT_ENV)/bin/dbt --reladiff $(BENCH_ENV)/bin/reladiff --scale $(SCALE) \
		$(if $(SCENARIO),--scenario $(SCENARIO)) $(ONLY)
