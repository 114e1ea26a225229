# `make duckdb` runs the tests that need DuckDB's C library: BATCHPROOF_LIBDUCKDB, or else conda-forge's.
DUCKDB_VERSION := 1.5.1
DUCKDB_ENV := $(abspath $(BUILD))/duckdb-$(DUCKDB_VERSION)
LIBDUCKDB := $(or $(BATCHPROOF_LIBDUCKDB),$(DUCKDB_ENV)/lib/libduckdb.so)

.PHONY: duckdb

$(DUCKDB_ENV)/lib/libduckdb.so:
	@command -v micromamba >/dev/null || \
		{ echo "Install micromamba, or name DuckDB's C library in BATCHPROOF_LIBDUCKDB." >&2 && exit 1; }
	micromamba create --yes --quiet --prefix $(DUCKDB_ENV) --channel conda-forge libduckdb=$(DUCKDB_VERSION)

duckdb: $(LIBDUCKDB)
	BATCHPROOF_LIBDUCKDB=$(LIBDUCKDB) $(MAKE) test ONLY='*_on_duckdb'

conformance-packages: $(LIBDUCKDB)
