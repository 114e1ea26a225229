# Checks against real dbt, which is installed from PyPI into the build directory.
DBT_ENV ?= $(BUILD)/python/dbt

.PHONY: dbt-env conformance-packages

dbt-env:
	@scripts/python-env $(DBT_ENV) dbt-core==1.11.7 dbt-postgres dbt-duckdb==1.10.1 time-machine

# All that `make conformance` installs.
conformance-packages: dbt-env test-packages
