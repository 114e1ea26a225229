# Random migrations, run by real dbt and replayed by batchproof. For more: make conformance-migrations SEEDS=1-100
.PHONY: conformance conformance-migrations conformance-contracts conformance-drills

conformance: conformance-migrations conformance-contracts conformance-drills

conformance-migrations: $(BUILD)/batchproof $(LIBDUCKDB) dbt-env test-packages
	BATCHPROOF_LIBDUCKDB=$(LIBDUCKDB) tests/with-postgres $(DBT_ENV)/bin/python -B -m tests.migrations.conform \
		$(BUILD)/batchproof $(BUILD)/migrations $(or $(SEEDS),1-8)

# Models with a contract, which a replay must fail or build as dbt does.
conformance-contracts: $(BUILD)/batchproof $(LIBDUCKDB) dbt-env test-packages
	BATCHPROOF_LIBDUCKDB=$(LIBDUCKDB) tests/with-postgres $(DBT_ENV)/bin/python -B -m tests.migrations.contracts $(BUILD)/batchproof

# Failed and repeated runs, and the lateness that the drill finds. For more: make conformance-drills COUNT=60
conformance-drills: $(BUILD)/batchproof $(LIBDUCKDB) dbt-env test-packages
	BATCHPROOF_LIBDUCKDB=$(LIBDUCKDB) tests/with-postgres $(DBT_ENV)/bin/python -B -m tests.migrations.drills \
		$(BUILD)/batchproof $(BUILD)/migrations 1-1000 --count $(or $(COUNT),10)
