/* Strategies that delete and insert, and microbatch on each warehouse. */
#include "tests/support/model_table.h"
#include "tests/support/support.h"

#define STORED "(1, D1, 'a'), (2, D2, 'b'), (3, D3, 'c')"

Test(strategy_replace, append_ignores_key_and_predicates)
{
    expect_write((WriteCase){"postgres redshift snowflake databricks duckdb",
                             "`strategy`: `append`, `unique_key`: `id`, `predicates`: [`1 = 0`]", STORED,
                             "(1, D1, 'x')", .rows = "1a 1x 2b 3c"});
}

Test(strategy_replace, defaults_follow_the_warehouse)
{
    expect_write((WriteCase){"postgres redshift duckdb", "`unique_key`: `id`", STORED, "(1, D1, 'x'), (1, D1, 'y')",
                             .rows = "1x 1y 2b 3c"});
    expect_write((WriteCase){"snowflake bigquery databricks", "`unique_key`: `id`", STORED,
                             "(1, D1, 'x'), (1, D1, 'y')", .error = "one row per unique_key"});
    expect_write((WriteCase){"postgres redshift snowflake databricks duckdb bigquery", "", STORED, "(1, D1, 'x')",
                             .rows = "1a 1x 2b 3c"});
}

Test(strategy_replace, delete_insert_replaces_keys)
{
    expect_write((WriteCase){"postgres redshift snowflake databricks duckdb",
                             "`strategy`: `delete+insert`, `unique_key`: `id`", STORED, "(2, D3, 'x'), (2, D3, 'y')",
                             .rows = "1a 2x 2y 3c"});
    expect_write((WriteCase){"postgres redshift snowflake databricks duckdb",
                             "`strategy`: `delete+insert`, `unique_key`: `id`", STORED, "", .rows = "1a 2b 3c"});
    expect_write((WriteCase){"postgres redshift snowflake databricks duckdb",
                             "`strategy`: `delete+insert`, `unique_key`: [`id`, `at`]", STORED,
                             "(1, D2, 'x'), (2, D2, 'y')", .rows = "1a 1x 2y 3c"});
    expect_write((WriteCase){"postgres", "`unique_key`: `id || note`", STORED, "(1, D2, 'a'), (2, D2, 'y')",
                             .rows = "1a 2b 2y 3c"});
    expect_write((WriteCase){"postgres redshift snowflake duckdb", "`strategy`: `delete+insert`, `unique_key`: `id`",
                             "(null, D1, 'a')", "(null, D1, 'x')", .rows = "-a -x"});
    expect_write((WriteCase){"databricks", "`strategy`: `delete+insert`, `unique_key`: `id`", "(null, D1, 'a')",
                             "(null, D1, 'x')", .rows = "-x"});
}

Test(strategy_replace, delete_insert_predicates_use_each_adapters_alias)
{
    expect_write(
        (WriteCase){"postgres redshift snowflake",
                    "`strategy`: `delete+insert`, `unique_key`: `id`, `predicates`: [`DBT_INTERNAL_DEST.id > 1`]",
                    STORED, "(1, D1, 'x'), (2, D2, 'y')", .rows = "1a 1x 2y 3c"});
    expect_write((WriteCase){"duckdb", "`unique_key`: [`id`], `predicates`: [`DBT_INCREMENTAL_TARGET.id > 1`]", STORED,
                             "(1, D1, 'x'), (2, D2, 'y')", .rows = "1a 1x 2y 3c"});
    expect_write((WriteCase){"duckdb",
                             "`strategy`: `delete+insert`, `unique_key`: `id`, `predicates`: [`model.id > 1`]", STORED,
                             "(1, D1, 'x'), (2, D2, 'y')", .rows = "1a 1x 2y 3c"});
    expect_write((WriteCase){
        "duckdb", "`strategy`: `delete+insert`, `unique_key`: `id`, `predicates`: [`DBT_INTERNAL_DEST.id > 1`]", STORED,
        "(1, D1, 'x')", .error = "gives the table no alias"});
    expect_write((WriteCase){"databricks", "`strategy`: `delete+insert`, `unique_key`: `id`, `predicates`: [`id > 1`]",
                             STORED, "(1, D1, 'x'), (2, D2, 'y')", .rows = "1a 2y 3c"});
}

Test(strategy_replace, an_or_escapes_a_delete)
{
    expect_write((WriteCase){"postgres snowflake",
                             "`strategy`: `delete+insert`, `unique_key`: `id`, `predicates`: [`id = 1 or id = 3`]",
                             STORED, "(1, D1, 'x')", .rows = "1x 2b"});
    expect_write((WriteCase){"snowflake redshift", "`strategy`: `microbatch`, `predicates`: [`id = 1 or id = 2`]",
                             STORED, "", .rows = "3c"});
    expect_write((WriteCase){"duckdb", "`strategy`: `microbatch`, `predicates`: [`id = 1 or id = 2`]", STORED, "",
                             .rows = "1a 3c"});
}

Test(strategy_replace, rows_outside_the_batch)
{
    expect_write((WriteCase){"postgres", "`strategy`: `microbatch`, `unique_key`: `id`", STORED,
                             "(4, D2, 'x'), (5, D3, 'y'), (6, null, 'z')", .rows = "1a 2b 3c 4x 5y 6z"});
    expect_write((WriteCase){"snowflake redshift", "`strategy`: `microbatch`, `unique_key`: `id`", STORED,
                             "(4, D2, 'x'), (5, D3, 'y'), (6, null, 'z')", .rows = "1a 3c 4x 5y 6z"});
    expect_write((WriteCase){"duckdb", "`strategy`: `microbatch`", STORED, "(4, D2, 'x'), (5, D3, 'y'), (6, null, 'z')",
                             .rows = "1a 3c 4x"});
    expect_write((WriteCase){
        "bigquery",
        "`strategy`: `microbatch`, `partition_by`: {`field`: `at`, `data_type`: `timestamp`, `granularity`: `day`}",
        STORED, "(4, D2, 'x'), (5, D3, 'y'), (6, null, 'z')", .rows = "1a 4x 5y 6z"});
    expect_write((WriteCase){"databricks", "`strategy`: `microbatch`", STORED,
                             "(4, D2, 'x'), (5, D3, 'y'), (6, null, 'z')", .error = "2 rows outside the batch"});
}

Test(strategy_replace, an_empty_batch)
{
    expect_write(
        (WriteCase){"postgres", "`strategy`: `microbatch`, `unique_key`: `id`", STORED, "", .rows = "1a 2b 3c"});
    expect_write((WriteCase){
        "bigquery",
        "`strategy`: `microbatch`, `partition_by`: {`field`: `at`, `data_type`: `timestamp`, `granularity`: `day`}",
        STORED, "", .rows = "1a 2b 3c"});
    expect_write(
        (WriteCase){"snowflake redshift databricks duckdb", "`strategy`: `microbatch`", STORED, "", .rows = "1a 3c"});
}

Test(strategy_replace, a_batch_holds_its_start_and_not_its_end)
{
    expect_write((WriteCase){"snowflake redshift databricks duckdb", "`strategy`: `microbatch`",
                             "(1, '2025-03-01 23:59:59.999Z', 'a'), (2, '2025-03-02 00:00:00Z', 'b'), (3, '2025-03-03 "
                             "08:59:59+09:00', 'c'), (4, '2025-03-03 00:00:00Z', 'd'), (5, null, 'e')",
                             "", .rows = "1a 4d 5e"});
}

Test(strategy_replace, snowflake_reads_a_keyless_batch_after_its_delete)
{
    expect_write((WriteCase){"snowflake", "`strategy`: `microbatch`", STORED,
                             "select count(*) as id, D2 as at, 'x' as note from THIS", .rows = "1a 2x 3c"});
    expect_write((WriteCase){"snowflake", "`strategy`: `microbatch`, `unique_key`: `id`", STORED,
                             "select count(*) as id, D2 as at, 'x' as note from THIS", .rows = "1a 3c 3x"});
    expect_write((WriteCase){"snowflake", "`strategy`: `microbatch`, `tmp_relation_type`: `table`", STORED,
                             "select count(*) as id, D2 as at, 'x' as note from THIS", .rows = "1a 3c 3x"});
}

Test(strategy_replace, replace_where)
{
    expect_write((WriteCase){"databricks", "`strategy`: `replace_where`, `predicates`: `id > 1`", STORED,
                             "(4, D1, 'x')", .rows = "1a 4x"});
    expect_write((WriteCase){"databricks", "`strategy`: `replace_where`, `predicates`: `id > 1`", STORED,
                             "(null, D1, 'x')", .error = "1 row outside incremental_predicates"});
    expect_write(
        (WriteCase){"databricks", "`strategy`: `replace_where`", STORED, "(1, D1, 'x')", .rows = "1a 1x 2b 3c"});
}

Test(strategy_replace, snowflake_overwrites_the_whole_table)
{
    expect_write(
        (WriteCase){"snowflake databricks", "`strategy`: `insert_overwrite`", STORED, "(4, D1, 'x')", .rows = "4x"});
    expect_write((WriteCase){"snowflake databricks", "`strategy`: `insert_overwrite`", STORED, "", .rows = ""});
    expect_write((WriteCase){"snowflake", "`strategy`: `insert_overwrite`, `overwrite_columns`: [`id`]", STORED,
                             "(4, D1, 'x')", .rows = "4-"});
    expect_write((WriteCase){"snowflake", "`strategy`: `insert_overwrite`", STORED, "select 4 as a, D1 as b, 'x' as c",
                             .rows = "4x"});
}

Test(strategy_replace, databricks_overwrites_partitions)
{
    expect_write((WriteCase){"databricks", "`strategy`: `insert_overwrite`, `partition_by`: `at`",
                             "(1, D1, 'a'), (2, D2, 'b'), (3, null, 'c')", "(4, D2, 'x'), (5, null, 'y')",
                             .rows = "1a 4x 5y"});
    expect_write((WriteCase){"databricks", "`strategy`: `insert_overwrite`, `liquid_clustered_by`: [`at`]", STORED, "",
                             .rows = "1a 2b 3c"});
    expect_write((WriteCase){
        "databricks",
        "`strategy`: `insert_overwrite`, `partition_by`: `at`, `flags`: {`use_replace_on_for_insert_overwrite`: false}",
        STORED, "(4, D2, 'x')", .rows = "4x"});
}

Test(strategy_replace, bigquery_overwrites_the_partitions_that_it_selects)
{
    expect_write((WriteCase){
        "bigquery", "`strategy`: `insert_overwrite`, `partition_by`: {`field`: `at`, `data_type`: `timestamp`}",
        "(1, D1, 'a'), (2, D2, 'b'), (3, null, 'c')", "(4, '2025-03-02 01:00:00Z', 'x'), (5, null, 'y')",
        .rows = "1a 3c 4x 5y"});
    expect_write((WriteCase){"bigquery",
                             "`strategy`: `insert_overwrite`, `partition_by`: {`field`: `at`, `data_type`: "
                             "`timestamp`, `granularity`: `hour`}",
                             STORED, "(4, '2025-03-02 01:00:00Z', 'x'), (5, '2025-03-03 12:59:00Z', 'y')",
                             .rows = "1a 2b 4x 5y"});
    expect_write((WriteCase){"bigquery",
                             "`strategy`: `insert_overwrite`, `partition_by`: {`field`: `at`, `data_type`: "
                             "`timestamp`, `granularity`: `MONTH`}",
                             "(1, '2025-02-28 23:00:00Z', 'a'), (2, D1, 'b')", "(4, D3, 'x')", .rows = "1a 4x"});
    expect_write((WriteCase){"bigquery",
                             "`strategy`: `insert_overwrite`, `partition_by`: {`field`: `at`, `data_type`: "
                             "`timestamp`, `granularity`: `year`}",
                             "(1, '2024-12-31 23:00:00Z', 'a'), (2, '2025-01-01 00:00:00Z', 'b')", "(4, D3, 'x')",
                             .rows = "1a 4x"});
    expect_write((WriteCase){"bigquery",
                             "`strategy`: `insert_overwrite`, `partition_by`: {`field`: `id`, `data_type`: `int64`, "
                             "`range`: {`start`: 0, `end`: 9, `interval`: 2}}",
                             STORED, "(2, D1, 'x')", .rows = "1a 2x"});
    expect_write((WriteCase){"bigquery",
                             "`strategy`: `insert_overwrite`, `partition_by`: {`field`: `at`, `data_type`: "
                             "`timestamp`, `copy_partitions`: true}",
                             STORED, "(4, null, 'x')", .error = "1 row with a NULL at"});
}

Test(strategy_replace, bigquery_overwrites_listed_partitions)
{
    expect_write((WriteCase){"bigquery",
                             "`strategy`: `insert_overwrite`, `partition_by`: {`field`: `at`, `data_type`: "
                             "`timestamp`}, `partitions`: [`current_date`, `'2025-03-01'`]",
                             STORED, "(4, D3, 'x')", .rows = "3c 4x"});
    expect_write((WriteCase){"bigquery",
                             "`strategy`: `insert_overwrite`, `partition_by`: {`field`: `at`, `data_type`: "
                             "`timestamp`}, `partitions`: [`'2025-03-01 12:00:00'`]",
                             STORED, "", .rows = "1a 2b 3c"});
    expect_write((WriteCase){"bigquery",
                             "`strategy`: `insert_overwrite`, `partition_by`: {`field`: `at`, `data_type`: "
                             "`timestamp`, `copy_partitions`: true}, `partitions`: [`current_date`]",
                             STORED, "(4, D2, 'x'), (5, D3, 'y')", .rows = "1a 3c 4x"});
    expect_write((WriteCase){
        "bigquery",
        "`strategy`: `insert_overwrite`, `partition_by`: {`field`: `id`, `data_type`: `int64`}, `partitions`: [1, 3]",
        STORED, "", .rows = "2b"});
}

Test(strategy_replace, bigquery_declares_its_newest_partition)
{
    expect_write((WriteCase){
        "bigquery", "`strategy`: `insert_overwrite`, `partition_by`: {`field`: `at`, `data_type`: `timestamp`}", STORED,
        "select 4 as id, _dbt_max_partition as at, '_dbt_max_partition' as note", .rows = "1a 2b 4_dbt_max_partition"});
    expect_write((WriteCase){
        "bigquery", "`strategy`: `insert_overwrite`, `partition_by`: {`field`: `at`, `data_type`: `timestamp`}",
        "select _dbt_max_partition as at", "", .error = "only inside {% if is_incremental() %}"});
    expect_write((WriteCase){"bigquery",
                             "`strategy`: `insert_overwrite`, `partition_by`: {`field`: `at`, `data_type`: "
                             "`timestamp`}, `partitions`: [`current_date`]",
                             STORED, "select _dbt_max_partition as at", .error = "(select max(at) from {{ this }})"});
}

Test(strategy_replace, other_materializations_build_anew)
{
    expect_write((WriteCase){"snowflake", "`materialized`: `dynamic_table`", STORED, "select 4 as id, 'x' as note",
                             .rows = "4x", .columns = "id note"});
    expect_write(
        (WriteCase){"postgres", "`materialized`: `table`", STORED, "select * from THIS where id > 1", .rows = "2b 3c"});
}
