/* What dbt does on Trino, Athena and Spark. `make warehouse-trino` and its kin hold the same against dbt itself. */
#include "tests/support/model_table.h"
#include "tests/support/support.h"

#define STORED "(1, D1, 'a'), (2, D2, 'b'), (3, D3, 'c')"
#define BATCH "`strategy`: `microbatch`"
#define ICEBERG ", `table_type`: `ICEBERG`, `unique_key`: `id`"
#define BY_AT ", `partitioned_by`: [`at`], `partition_by`: `at`"
#define AT_LAST(id, note, at) "select " #id " as id, cast('" note "' as text) as note, " at " as at"
#define NO_NOTE "select 3 as id, D3 as at, cast(null as text) as note"
#define BY_NOTE ", `partitioned_by`: [`note`], `partition_by`: [`note`]"

Test(strategy_lakes, the_default_ignores_the_key)
{
    expect_write(
        (WriteCase){"trino athena spark", "`unique_key`: `id`", STORED, "(2, D2, 'x')", .rows = "1a 2b 2x 3c"});
    expect_write((WriteCase){"athena", "`unique_key`: `id`" BY_NOTE, STORED, "(3, D2, 'b')", .rows = "1a 3b 3c"});
    expect_write(
        (WriteCase){"athena", "`table_type`: `iceberg`", STORED, "", .error = "only append, merge, microbatch"});
}

Test(strategy_lakes, a_batch_on_trino_replaces_its_window)
{
    expect_write((WriteCase){"trino", BATCH, STORED, "(4, D2, 'x'), (3, D3, 'y')", .rows = "1a 3c 3y 4x"});
    expect_write((WriteCase){"trino", BATCH ", `unique_key`: `id`", STORED, "", .rows = "1a 3c"});
    expect_write((WriteCase){"trino", BATCH ", `predicates`: [`id = 1 or id = 2`]", STORED, "", .rows = "3c"});
    expect_write((WriteCase){"trino spark", "`strategy`: `merge`, `file_format`: `delta`, `predicates`: `id > 1`",
                             STORED, "", .error = "as a list"});
}

Test(strategy_lakes, a_batch_replaces_the_partitions_that_it_has_rows_for)
{
    expect_write((WriteCase){"athena spark", BATCH BY_NOTE, STORED, "(4, D2, 'a')", .rows = "2b 3c 4a"});
    expect_write((WriteCase){"athena spark", BATCH BY_NOTE, STORED, "", .rows = "1a 2b 3c"});
    expect_write((WriteCase){"athena", BATCH, STORED, "", .error = "Add partitioned_by=["});
    expect_write((WriteCase){"spark", BATCH, STORED, "", .error = "Add partition_by=["});
    expect_write((WriteCase){"athena", BATCH ", `partitioned_by`: `note`", STORED, "", .error = "as a list"});
}

Test(strategy_lakes, an_overwrite_without_partitions_appends_or_replaces_all)
{
    expect_write(
        (WriteCase){"athena", "`strategy`: `insert_overwrite`", STORED, "(2, D2, 'x')", .rows = "1a 2b 2x 3c"});
    expect_write((WriteCase){"spark", "`strategy`: `insert_overwrite`", STORED, "(2, D2, 'x')", .rows = "2x"});
}

Test(strategy_lakes, athena_cannot_name_the_null_partition)
{
    const char *config = "`strategy`: `insert_overwrite`, `partitioned_by`: [`id`, `at`, `note`], `partition_by`: `id`";
    expect_write((WriteCase){"spark", config, "(null, D1, 'a')", "(null, D1, 'a')", .rows = "-a"});
    expect_write((WriteCase){"athena", config, "(null, D1, 'a')", "(null, D1, 'a')", .rows = "-a -a"});
    expect_write(
        (WriteCase){"athena", config, STORED, NO_NOTE, .error = "cannot name that partition", .engine = "postgres"});
}

Test(strategy_lakes, athena_wants_partition_columns_last)
{
    expect_write((WriteCase){"athena", BATCH BY_AT, STORED, "", .error = "Select at last"});
    expect_write((WriteCase){"athena", BATCH BY_AT, AT_LAST(1, "a", "D2"), AT_LAST(2, "b", "D2"), .rows = "2b"});
    expect_write((WriteCase){"spark", BATCH BY_AT, STORED, "(4, D2, 'x')", .rows = "1a 3c 4x"});
    expect_write((WriteCase){"athena", BATCH BY_AT ICEBERG, STORED, "(1, D2, 'x')", .rows = "1x 2b 3c"});
}

Test(strategy_lakes, spark_follows_icebergs_transforms)
{
#define TRANSFORM(item) BATCH ", `file_format`: `iceberg`, `partition_by`: [`" item "`]"
    expect_write((WriteCase){"spark", TRANSFORM("days(at)"), STORED, "(4, D2, 'x')", .rows = "1a 3c 4x"});
    expect_write((WriteCase){"spark", TRANSFORM("months(at)"), STORED, "(4, D2, 'x')", .rows = "4x"});
    expect_write((WriteCase){"spark", TRANSFORM("bucket(4, id)"), STORED, "", .error = "cannot be replayed"});
}

Test(strategy_lakes, a_merge_needs_the_right_kind_of_table)
{
    const char *merge = "`strategy`: `merge`, `unique_key`: `id`";
    expect_write((WriteCase){"spark", merge, STORED, "", .error = "Set file_format"});
    expect_write((WriteCase){"athena", merge, STORED, "", .error = "Set table_type"});
    expect_write(
        (WriteCase){"athena", BATCH BY_NOTE ", `catalog_name`: `lake`", STORED, "", .error = "Set table_type"});
    expect_write((WriteCase){"athena", BATCH ", `table_type`: `iceberg`", STORED, "", .error = "unique_key"});
    expect_write((WriteCase){"trino athena spark", "`strategy`: `merge`, `file_format`: `hudi`" ICEBERG,
                             "(1, D1, 'a'), (null, D1, 'b')", "(1, D2, 'x'), (null, D1, 'y')", .rows = "-b -y 1x"});
}

Test(strategy_lakes, athena_merges_by_conditions_and_rules)
{
#define MERGE_WITH(more) "`strategy`: `merge`" ICEBERG ", " more
    const char *incoming = "(1, D2, 'w'), (2, D1, 'x'), (3, D3, 'gone'), (4, D1, 'y'), (5, D1, 'z')";
    expect_write((WriteCase){"athena",
                             MERGE_WITH("`delete_condition`: `src.id = 3`, `update_condition`: `src.at >= "
                                        "target.at`, `insert_condition`: `src.id < 5`"),
                             STORED, incoming, .rows = "1w 2b 4y"});
    expect_write((WriteCase){"athena", MERGE_WITH("`merge_update_columns_default_rule`: `coalesce`"), STORED, NO_NOTE,
                             .rows = "1a 2b 3c"});
    expect_write((WriteCase){"athena", MERGE_WITH("`merge_update_columns_rules`: {`note`: `_old_ || _new_`}"), STORED,
                             "(1, D2, 'w')", .rows = "1aw 2b 3c"});
    expect_write((WriteCase){"athena", MERGE_WITH("`merge_update_columns`: [`id`, `absent`]"), STORED, "(1, D2, 'w')",
                             .rows = "1a 2b 3c"});
    expect_write((WriteCase){"athena", MERGE_WITH("`incremental_predicates`: [`target.id = 1 or target.id = 3`]"),
                             STORED, "(1, D1, 'w'), (2, D1, 'x')", .rows = "1w 2b 2x 3c"});
    expect_write(
        (WriteCase){"athena", MERGE_WITH("`predicates`: [`1 = 0`]"), STORED, "(1, D1, 'w')", .rows = "1w 2b 3c"});
}

Test(strategy_lakes, spark_keeps_every_column)
{
    const char *config = "`strategy`: `append`, `on_schema_change`: `sync_all_columns`";
    const char *narrower = "select 4 as id, cast('x' as text) as note";
    expect_write((WriteCase){"spark", config, STORED, narrower, .error = "whatever on_schema_change says"});
    expect_write((WriteCase){"trino athena", config, STORED, narrower, .rows = "1a 2b 3c 4x", .columns = "id note"});
}
