# Our own templates, rendered by batchproof and by `dbt compile`.

.PHONY: conformance conformance-templates

conformance: conformance-templates

conformance-templates: $(BUILD)/batchproof dbt-env test-packages $(LIBDUCKDB)
	BATCHPROOF_LIBDUCKDB=$(LIBDUCKDB) tests/with-postgres $(DBT_ENV)/bin/python tests/templates/conform.py $(BUILD)/batchproof
