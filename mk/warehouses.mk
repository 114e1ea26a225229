# `make warehouses` runs batchproof against a stand-in for each warehouse; `make warehouse-snowflake` against one.
# ONLY=compare keeps the checks with that word in their name. The stand-ins pin different versions of what they share.
WAREHOUSES := snowflake bigquery databricks redshift duckdb
WAREHOUSE_ENVS ?= $(BUILD)/python

WAREHOUSE_ENV_snowflake := fakesnow
WAREHOUSE_ENV_redshift := fakesnow
WAREHOUSE_ENV_duckdb := fakesnow
WAREHOUSE_ENV_bigquery := bqemulator
WAREHOUSE_ENV_databricks := spark
PACKAGES_fakesnow := 'fakesnow[server]==0.12.1' snowflake-connector-python==4.8.1 'psycopg[binary]'
# Unpinned, bqemulator's OpenTelemetry packages do not resolve to one release.
PACKAGES_bqemulator := bqemulator==1.4.0 duckdb==2.0.1 zetasql==0.1.5 numpy dbt-adapters==1.25.0 google-cloud-bigquery \
	opentelemetry-instrumentation-fastapi==0.65b0 opentelemetry-instrumentation-grpc==0.65b0
PACKAGES_spark := pyspark==4.2.0 delta-spark==4.4.1
# Only their macros are read.
DBT_ADAPTERS := dbt-adapters==1.25.0 dbt-postgres==1.11.0 dbt-redshift==1.11.2 dbt-snowflake==1.12.4 \
	dbt-bigquery==1.12.1 dbt-spark==1.11.0 dbt-databricks==1.12.8 dbt-duckdb==1.10.1
# `make warehouse-snowflake-adbc` goes through the vendor's real driver, and not the bridge.
ADBC_WAREHOUSES := warehouse-snowflake-adbc warehouse-bigquery-adbc

# batchproof has no connection to these, so dbt builds the tables that --warehouse is held against.
LAKES := trino athena spark
LAKE_ENV = $(WAREHOUSE_ENVS)/lakes
PACKAGES_lakes := dbt-core==1.11.17 dbt-adapters==1.25.0 dbt-trino==1.11.0 dbt-athena==1.11.1 dbt-spark==1.11.0 \
	duckdb==2.0.1 $(PACKAGES_spark)
TRINO_ENV ?= $(BUILD)/trino

.PHONY: $(LAKES:%=warehouse-%) warehouses $(WAREHOUSES:%=warehouse-%) $(ADBC_WAREHOUSES) adapter-macros java-packages

warehouses: $(WAREHOUSES:%=warehouse-%) $(ADBC_WAREHOUSES) $(LAKES:%=warehouse-%)

adapter-macros:
	@scripts/python-env $(WAREHOUSE_ENVS)/adapters --no-deps $(DBT_ADAPTERS)

java-packages:
	@scripts/need-packages java

$(BUILD)/odbc-bridge.so: tests/warehouses/odbc_bridge.c | build-packages
	@echo "link $@"
	@mkdir -p $(@D)
	@$(CC) $(COMPILE_FLAGS) -Wall -O1 -shared -fPIC -o $@ $< $(shell pkg-config --libs jansson)

warehouse-databricks: java-packages

$(WAREHOUSES:%=warehouse-%): warehouse-%: $(BUILD)/batchproof $(BUILD)/odbc-bridge.so adapter-macros test-packages
	@scripts/python-env $(WAREHOUSE_ENVS)/$(WAREHOUSE_ENV_$*) jinja2 $(PACKAGES_$(WAREHOUSE_ENV_$*))
	@tests/with-postgres $(WAREHOUSE_ENVS)/$(WAREHOUSE_ENV_$*)/bin/python -B tests/warehouses/run.py $* --only '$(ONLY)' \
		--batchproof $(BUILD)/batchproof --driver $(BUILD)/odbc-bridge.so --adapters $(WAREHOUSE_ENVS)/adapters

$(TRINO_ENV)/bin/trino-server:
	micromamba create --yes --quiet --prefix $(abspath $(TRINO_ENV)) --channel conda-forge trino-server=434

warehouse-trino warehouse-athena: $(TRINO_ENV)/bin/trino-server
warehouse-spark: java-packages
# dbt-athena brings boto, which looks for credentials on its own. Spark has jars to fetch, and loads neither.
warehouse-trino warehouse-athena: LOOPBACK_ONLY := tests/with-loopback

$(LAKES:%=warehouse-%): warehouse-%: $(BUILD)/batchproof $(BUILD)/odbc-bridge.so test-packages
	@scripts/python-env $(LAKE_ENV) $(PACKAGES_lakes)
	@$(LOOPBACK_ONLY) tests/with-postgres $(LAKE_ENV)/bin/python -B tests/warehouses/lakes.py $* --only '$(ONLY)' \
		--batchproof $(BUILD)/batchproof --driver $(BUILD)/odbc-bridge.so --trino $(TRINO_ENV)

$(ADBC_WAREHOUSES): warehouse-%-adbc: $(BUILD)/batchproof adapter-macros test-packages
	@scripts/need-packages loopback
	@scripts/python-env $(WAREHOUSE_ENVS)/$(WAREHOUSE_ENV_$*) jinja2 $(PACKAGES_$(WAREHOUSE_ENV_$*))
	@scripts/python-env $(WAREHOUSE_ENVS)/adbc-$* --no-deps adbc-driver-$*==1.11.0
	@VIRTUAL_ENV=$(abspath $(WAREHOUSE_ENVS))/adbc-$* tests/with-loopback tests/with-postgres \
		$(WAREHOUSE_ENVS)/$(WAREHOUSE_ENV_$*)/bin/python -B tests/warehouses/run.py $* --only '$(ONLY)' \
		--batchproof $(BUILD)/batchproof --adapters $(WAREHOUSE_ENVS)/adapters
