# `make adbc` runs the tests that need Apache's ADBC driver for PostgreSQL, which comes from PyPI.
ADBC_ENV := $(abspath $(BUILD))/python/adbc

.PHONY: adbc adbc-env adbc-scenarios

adbc-env:
	@scripts/python-env $(ADBC_ENV) --no-deps adbc-driver-postgresql==1.13.0

adbc: adbc-env
	ADBC_POSTGRES=$$(echo $(ADBC_ENV)/lib/*/site-packages/adbc_driver_postgresql/*.so) $(MAKE) test ONLY='*_by_adbc'

# The tables that real dbt built, which lie beside the repository.
adbc-scenarios: $(BUILD)/batchproof adbc-env test-packages
	for set in scenarios chains; do VIRTUAL_ENV=$(ADBC_ENV) tests/with-postgres ../shared/$$set/run $(BUILD)/batchproof \
		--via 'adbc:postgresql:///{database}' || exit; done
