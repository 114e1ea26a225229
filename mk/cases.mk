# `make cases CASES=GROUP` runs the recorded wrong answers that lie beside the repository.
CASES_ENV := $(abspath $(BUILD))/python/cases

.PHONY: cases

# Some cases write a DuckDB file from Python. An older library than that Python's could not open it.
cases: $(BUILD)/batchproof $(LIBDUCKDB) test-packages
	@scripts/need-packages pooler
	@scripts/python-env $(CASES_ENV) duckdb==$(DUCKDB_VERSION)
	BATCHPROOF_LIBDUCKDB=$(LIBDUCKDB) PYTHON=$(CASES_ENV)/bin/python \
		tests/with-postgres ../shared/cases/run $(BUILD)/batchproof $(CASES)
