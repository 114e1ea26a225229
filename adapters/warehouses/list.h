/* One row for each file here that defines a Warehouse, in the order in which --warehouse lists them. */
#ifndef ADAPTERS_WAREHOUSES_LIST_H
#define ADAPTERS_WAREHOUSES_LIST_H

#define EACH_WAREHOUSE(ROW)   \
    ROW(POSTGRES_WAREHOUSE)   \
    ROW(SNOWFLAKE_WAREHOUSE)  \
    ROW(BIGQUERY_WAREHOUSE)   \
    ROW(DATABRICKS_WAREHOUSE) \
    ROW(REDSHIFT_WAREHOUSE)   \
    ROW(DUCKDB_WAREHOUSE)     \
    ROW(TRINO_WAREHOUSE)      \
    ROW(ATHENA_WAREHOUSE)     \
    ROW(SPARK_WAREHOUSE)      \
    ROW(SQLITE_WAREHOUSE)

#endif
