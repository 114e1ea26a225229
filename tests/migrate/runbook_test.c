/* The runbook, for real tables that the old models have left. */
#include "tests/support/migrated.h"
#include "tests/support/production.h"

#define QUICK " --no-diagnose " FEW_RUNS
#define EXPIRE_TWO_DAYS "delete from raw.events where occurred_at < '2025-03-03 00:00Z';"

Test(runbook, keeps_history_and_old_values_and_closes_the_gap_down_the_chain)
{
    migrated_prepare(
        BUILD_FCT
        "delete from fct where occurred_at > '2025-03-11 06:00Z'; create table child as table fct;" EXPIRE_TWO_DAYS
        "update raw.events set amount = -1 where id = 40;");
    migrated_add_model("fct", OLD_FCT);
    migrated_add_model("child", MERGE SELECT_FROM("fct") SINCE_MAXIMUM(4));
    Checked run = migrated_run("--warehouse snowflake --lookback 1 --runbook runbook.md" QUICK);
    cr_expect_eq(run.outcome.status, 0, "%s", run.outcome.err);
    expect_text(runbook_commands(run, "cutover"),
                "-\n" BACKFILL("fct child", "11", "13") "\ndbt run --select fct child\n-");
    expect_holds(json_text_at(run.report, "runbook.cautions.0.text"),
                 "fct holds 24 rows that a rebuild would not give");
    expect_holds(json_text_at(run.report, "runbook.cautions.1.text"), "fct has 1 older row with other values");
    expect_holds(runbook_commands(run, "verify"), "batchproof verify --select fct child --from 2025-03-11");
    expect_lacks(runbook_commands(run, "way_back"), "--full-refresh");
    expect_lacks(test_read("report.json"), "--db postgres");
    expect_holds(test_read("runbook.md"), BACKFILL("fct child", "11", "13"));
}

Test(runbook, rebuilds_a_table_with_copies_unless_that_loses_history)
{
    const char *copy = BUILD_FCT "insert into fct select * from fct where id = 50;";
    migrated_prepare(copy);
    migrated_add_model("fct", OLD_FCT);
    Checked run = migrated_run(QUICK);
    expect_holds(runbook_commands(run, "cutover"), "dbt run --select fct --full-refresh");
    expect_holds(run.outcome.err, "loses no row)\n       dbt run --select fct --full-refresh");

    test_postgres(EXPIRE_TWO_DAYS);
    run = migrated_run(QUICK);
    expect_lacks(runbook_commands(run, "cutover"), "--full-refresh");
    expect_holds(json_text_at(run.report, "runbook.cautions"), "fct has 1 row too many");
}

Test(runbook, partitions_anew_by_a_copy_where_a_rebuild_would_lose_rows)
{
    migrated_prepare(BUILD_FCT);
    migrated_add_model("fct", OLD_FCT);
    Checked run = migrated_run("--warehouse bigquery" QUICK);
    expect_text(runbook_commands(run, "cutover"), "-\ndbt run --select fct --full-refresh\ndbt run --select fct\n-");

    test_postgres(EXPIRE_TWO_DAYS);
    run = migrated_run("--warehouse bigquery" QUICK);
    expect_text(runbook_commands(run, "cutover"), "-\n-\ndbt run --select fct\n-");
    expect_holds(json_text_at(run.report, "runbook.cutover.1.why"), "it would lose 24 rows");
}

/* The shop is moved to the last 12 days, and its source keeps only the last three or four of them. */
Test(runbook, leaves_a_model_whose_lookback_would_delete_what_the_source_has_lost)
{
    migrated_prepare(
        "update raw.events set occurred_at = occurred_at + (current_date - date '2025-03-13') * interval '1 day',"
        " _loaded_at = _loaded_at + (current_date - date '2025-03-13') * interval '1 day';" BUILD_FCT
        "delete from raw.events where occurred_at < current_date - 4;");
    migrated_add_model("fct", OLD_FCT);
    const char *flags = "--warehouse snowflake --lookback 6 --no-diagnose --every 1d";
    Checked run = migrated_run(flags);
    expect_text(migrated_fates(run), "fct stays: migrate.loses_history");
    expect_text(json_text_at(run.report, "models.0.obstacles.0.lost_rows"), "24");

    run = migrated_run(arena_printf(test_arena(), "%s --accept lost_rows", flags));
    expect_text(migrated_fates(run), "fct moves");
    expect_holds(json_text_at(run.report, "runbook.cutover.1.why"), "copy that table first");
    expect_text(json_text_at(run.report, "runbook.cutover.2.rows_lost"), "24");
}

Test(runbook, goes_back_by_what_each_old_filter_does)
{
    migrated_prepare(NULL);
    migrated_add_model("loads", MERGE "select id, occurred_at, _loaded_at from " EVENTS "\n" WHEN_INCREMENTAL(
                                    "where _loaded_at > (select max(_loaded_at) from {{ this }})"));
    migrated_add_model("days", INCREMENTAL("incremental_strategy='append'")
                                   SELECT_EVENTS WHEN_INCREMENTAL("where occurred_at >= now() - interval '1 day'"));
    Checked run = migrated_run("--warehouse snowflake --lookback 2 --max-diff 100%" QUICK);
    expect_text(runbook_commands(run, "way_back"), "batchproof verify --select days loads --warehouse snowflake\n"
                                                   "dbt run --select loads\n-\n-\ndbt run --select days loads");
    expect_holds(json_text_at(run.report, "runbook.way_back.3.why"), "Delete the rows that its next run will select");
    expect_holds(json_text_at(run.report, "runbook.cautions.0.text"), "no table for days, loads");
}
