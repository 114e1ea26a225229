# `make cases CASES=GROUP` runs the recorded wrong answers that lie beside the repository.
.PHONY: cases

cases: $(BUILD)/batchproof $(LIBDUCKDB) dbt-env test-packages
	@scripts/need-packages pooler
	BATCHPROOF_LIBDUCKDB=$(LIBDUCKDB) PYTHON=$(abspath $(DBT_ENV))/bin/python \
		tests/with-postgres ../shared/cases/run $(BUILD)/batchproof $(CASES)
