# Random migrations, run by real dbt and replayed by batchproof. For more: make conformance-migrations SEEDS=1-100
SEEDS ?= 1-8

.PHONY: conformance conformance-migrations

conformance: conformance-migrations

conformance-migrations: $(BUILD)/batchproof $(LIBDUCKDB) dbt-env test-packages
	BATCHPROOF_LIBDUCKDB=$(LIBDUCKDB) tests/with-postgres $(DBT_ENV)/bin/python -B tests/migrations/conform.py \
		$(BUILD)/batchproof $(BUILD)/migrations $(SEEDS)
