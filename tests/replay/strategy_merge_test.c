/* Merges, by the engine's own MERGE and in steps. */
#include "tests/support/model_table.h"
#include "tests/support/support.h"

#define STORED "(1, D1, 'a'), (2, D2, 'b'), (3, D3, 'c')"
#define EVERY_WAREHOUSE "postgres redshift snowflake bigquery databricks duckdb"

Test(strategy_merge, updates_matches_and_inserts_the_rest)
{
    expect_write((WriteCase){EVERY_WAREHOUSE, "`strategy`: `merge`, `unique_key`: `id`", STORED,
                             "(2, D2, 'x'), (4, D3, 'y'), (4, D3, 'z')", .rows = "1a 2x 3c 4y 4z"});
    expect_write(
        (WriteCase){EVERY_WAREHOUSE, "`strategy`: `merge`, `unique_key`: `id`", STORED, "", .rows = "1a 2b 3c"});
    expect_write((WriteCase){EVERY_WAREHOUSE, "`strategy`: `merge`, `unique_key`: `id`", "(1, D1, 'a'), (1, D2, 'b')",
                             "(1, D1, 'x')", .rows = "1x 1x"});
}

Test(strategy_merge, appends_without_a_key)
{
    expect_write((WriteCase){"postgres snowflake bigquery databricks duckdb", "`strategy`: `merge`", STORED,
                             "(2, D2, 'x')", .rows = "1a 2b 2x 3c"});
}

Test(strategy_merge, matches_on_every_column_of_the_key)
{
    expect_write((WriteCase){EVERY_WAREHOUSE, "`strategy`: `merge`, `unique_key`: [`id`, `at`]", STORED,
                             "(1, D1, 'x'), (2, D3, 'y')", .rows = "1x 2b 2y 3c"});
}

Test(strategy_merge, refuses_to_change_a_row_twice)
{
    expect_write((WriteCase){"redshift snowflake bigquery databricks postgres",
                             "`strategy`: `merge`, `unique_key`: `id`", STORED, "(2, D2, 'x'), (2, D2, 'y')",
                             .error = "one row per unique_key"});
    expect_write((WriteCase){"duckdb", "`strategy`: `merge`, `unique_key`: `id`", STORED, "(2, D2, 'x'), (2, D3, 'x')",
                             .rows = "1a 2x 3c"});
}

Test(strategy_merge, null_keys_match_only_where_dbt_makes_them)
{
    expect_write((WriteCase){"postgres redshift snowflake bigquery duckdb", "`strategy`: `merge`, `unique_key`: `id`",
                             "(null, D1, 'a')", "(null, D1, 'x')", .rows = "-a -x"});
    expect_write((WriteCase){"databricks", "`strategy`: `merge`, `unique_key`: `id`", "(null, D1, 'a')",
                             "(null, D1, 'x')", .rows = "-x"});
    expect_write(
        (WriteCase){"postgres snowflake bigquery",
                    "`strategy`: `merge`, `unique_key`: `id`, `flags`: {`enable_truthy_nulls_equals_macro`: true}",
                    "(null, D1, 'a')", "(null, D1, 'x')", .rows = "-x"});
    expect_write(
        (WriteCase){"redshift duckdb",
                    "`strategy`: `merge`, `unique_key`: `id`, `flags`: {`enable_truthy_nulls_equals_macro`: true}",
                    "(null, D1, 'a')", "(null, D1, 'x')", .rows = "-a -x"});
    expect_write((WriteCase){
        "postgres", "`strategy`: `merge`, `unique_key`: [`id`], `flags`: {`enable_truthy_nulls_equals_macro`: true}",
        "(null, D1, 'a')", "(null, D1, 'x')", .rows = "-a -x"});
}

Test(strategy_merge, a_row_outside_the_predicates_gains_a_duplicate)
{
    expect_write((WriteCase){
        EVERY_WAREHOUSE,
        "`strategy`: `merge`, `unique_key`: `id`, `predicates`: [`DBT_INTERNAL_DEST.at >= current_date -- recent`]",
        STORED, "(1, D1, 'x'), (2, D2, 'y')", .rows = "1a 1x 2y 3c"});
    expect_write((WriteCase){"redshift", "`strategy`: `merge`, `unique_key`: `id`, `predicates`: [`model.id > 1`]",
                             STORED, "(1, D1, 'x'), (2, D2, 'y')", .rows = "1a 1x 2y 3c"});
    expect_write((WriteCase){EVERY_WAREHOUSE,
                             "`strategy`: `merge`, `unique_key`: `id`, `predicates`: [`target.id > 1`]", STORED,
                             "(1, D1, 'x')", .error = "the table is DBT_INTERNAL_DEST"});
}

Test(strategy_merge, an_or_escapes_on_databricks_alone)
{
    expect_write(
        (WriteCase){"postgres duckdb",
                    "`strategy`: `merge`, `unique_key`: `id`, `predicates`: [`DBT_INTERNAL_DEST.id = 1 or 1 = 0`]",
                    STORED, "(4, D1, 'x')", .rows = "1a 2b 3c 4x"});
    expect_write((WriteCase){
        "databricks", "`strategy`: `merge`, `unique_key`: `id`, `predicates`: [`DBT_INTERNAL_DEST.id = 1 or 1 = 0`]",
        STORED, "(4, D1, 'x')", .rows = "2b 3c 4x"});
}

Test(strategy_merge, updates_the_chosen_columns)
{
    expect_write((WriteCase){EVERY_WAREHOUSE, "`strategy`: `merge`, `unique_key`: `id`, `merge_update_columns`: [`at`]",
                             STORED, "(2, D3, 'x'), (4, D3, 'y')", .rows = "1a 2b 3c 4y"});
    expect_write((WriteCase){EVERY_WAREHOUSE,
                             "`strategy`: `merge`, `unique_key`: `id`, `merge_exclude_columns`: [`NOTE`]", STORED,
                             "(2, D3, 'x'), (4, D3, 'y')", .rows = "1a 2b 3c 4y"});
    expect_write((WriteCase){EVERY_WAREHOUSE,
                             "`strategy`: `merge`, `unique_key`: `id`, `merge_exclude_columns`: [`at`]", STORED,
                             "(2, D3, 'x')", .rows = "1a 2x 3c"});
    expect_write((WriteCase){
        EVERY_WAREHOUSE,
        "`strategy`: `merge`, `unique_key`: `id`, `merge_exclude_columns`: [`at`], `merge_update_columns`: [`note`]",
        STORED, "", .error = "Keep one of the two"});
    expect_write((WriteCase){"postgres",
                             "`strategy`: `merge`, `unique_key`: `id`, `merge_exclude_columns`: [`id`, `at`, `note`]",
                             STORED, "", .error = "no column to update"});
}

Test(strategy_merge, databricks_conditions_gate_each_step)
{
    expect_write((WriteCase){"databricks",
                             "`strategy`: `merge`, `unique_key`: `id`, `target_alias`: `t`, `source_alias`: `s`, "
                             "`matched_condition`: `s.at > t.at`, `not_matched_condition`: `s.id < 5`",
                             STORED, "(1, D2, 'w'), (3, D2, 'x'), (4, D1, 'y'), (5, D1, 'z')", .rows = "1w 2b 3c 4y"});
    expect_write((WriteCase){"databricks", "`strategy`: `merge`, `unique_key`: `id`, `skip_matched_step`: true", STORED,
                             "(1, D1, 'x'), (1, D1, 'y'), (4, D1, 'z')", .rows = "1a 2b 3c 4z"});
    expect_write((WriteCase){"databricks", "`strategy`: `merge`, `unique_key`: `id`, `skip_not_matched_step`: `True`",
                             STORED, "(1, D1, 'x'), (4, D1, 'z')", .rows = "1x 2b 3c"});
}

Test(strategy_merge, databricks_acts_on_rows_that_the_query_lacks)
{
    expect_write((WriteCase){"databricks",
                             "`strategy`: `merge`, `unique_key`: `id`, `not_matched_by_source_action`: ` Delete `",
                             STORED, "(2, D2, 'x'), (4, D1, 'y')", .rows = "2x 4y"});
    expect_write((WriteCase){"databricks",
                             "`strategy`: `merge`, `unique_key`: `id`, `not_matched_by_source_action`: `delete`, "
                             "`predicates`: [`DBT_INTERNAL_DEST.id > 1`]",
                             STORED, "(1, D1, 'x')", .rows = "1x"});
    expect_write((WriteCase){
        "databricks",
        "`strategy`: `merge`, `unique_key`: `id`, `target_alias`: `t`, `not_matched_by_source_condition`: `t.id > 1`, "
        "`not_matched_by_source_action`: `update set t.note = coalesce(null, t.note) || '!', t.id = t.id + 1`",
        STORED, "(2, D2, 'x'), (4, D1, 'y')", .rows = "1a 2x 4c! 4y"});
    expect_write((WriteCase){"databricks",
                             "`strategy`: `merge`, `unique_key`: `id`, `not_matched_by_source_action`: `drop`", STORED,
                             "", .rows = "1a 2b 3c"});
}

Test(strategy_merge, duckdb_conditions_and_expressions)
{
    expect_write(
        (WriteCase){"duckdb",
                    "`strategy`: `merge`, `unique_key`: `id`, `merge_update_condition`: `DBT_INTERNAL_DEST.id > 1`, "
                    "`merge_insert_condition`: `DBT_INTERNAL_SOURCE.id < 5`, `merge_update_set_expressions`: {`note`: "
                    "`DBT_INTERNAL_DEST.note || DBT_INTERNAL_SOURCE.note`}",
                    STORED, "(1, D1, 'w'), (2, D2, 'x'), (4, D1, 'y'), (5, D1, 'z')", .rows = "1a 2bx 3c 4y"});
    expect_write((WriteCase){"duckdb", "`strategy`: `merge`, `unique_key`: `id`, `merge_on_using_columns`: [`at`]",
                             STORED, "(7, D2, 'x')", .rows = "1a 3c 7x"});
}

Test(strategy_merge, duckdb_clauses_take_each_row_once)
{
    expect_write((WriteCase){
        "duckdb",
        "`strategy`: `merge`, `unique_key`: `id`, `merge_clauses`: {`when_matched`: [{`action`: `delete`, `condition`: "
        "[`DBT_INTERNAL_SOURCE.note = 'w'`]}, {`action`: `update`, `mode`: `star`}], `when_not_matched`: [{`action`: "
        "`insert`, `mode`: `explicit`, `insert`: {`columns`: [`id`], `values`: [`DBT_INTERNAL_SOURCE.id * 2`]}}, "
        "{`by`: `source`, `action`: `update`, `set_expressions`: {`id`: 9}}]}",
        STORED, "(1, D1, 'w'), (2, D2, 'x'), (4, D1, 'y')", .rows = "2x 8- 9c"});
    expect_write((WriteCase){
        "duckdb",
        "`strategy`: `merge`, `unique_key`: `id`, `merge_clauses`: {`when_matched`: [{`action`: `do_nothing`}]}",
        STORED, "(1, D1, 'x'), (4, D1, 'y')", .rows = "1a 2b 3c 4y"});
    expect_write((WriteCase){"duckdb",
                             "`strategy`: `merge`, `unique_key`: `id`, `merge_clauses`: {`when_matched`: [{`action`: "
                             "`error`, `error_message`: `seen before`}]}",
                             STORED, "(1, D1, 'x')", .error = "seen before"});
    expect_write((WriteCase){
        "duckdb", "`strategy`: `merge`, `unique_key`: `id`, `merge_clauses`: {`when_matched`: [{`action`: `insert`}]}",
        STORED, "", .error = "where it is not allowed"});
}
