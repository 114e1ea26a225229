# Random graphs that real dbt builds through outages, and repairs by verify's plan.
# For more: make conformance-repairs SEEDS=1-50
.PHONY: conformance conformance-repairs

conformance: conformance-repairs

conformance-repairs: $(BUILD)/batchproof $(LIBDUCKDB) dbt-env test-packages
	BATCHPROOF_LIBDUCKDB=$(LIBDUCKDB) tests/with-postgres $(DBT_ENV)/bin/python -B -m tests.repairs.conform \
		$(BUILD)/batchproof $(BUILD)/repairs $(or $(SEEDS),1-10)
