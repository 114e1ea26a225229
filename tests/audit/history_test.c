#include "tests/support/audited.h"

/* The table has all 240 hourly rows of 1 to 10 March, from before the sources lost any. */
#define HOURLY_EVENTS                                                                                            \
    "drop table if exists fct, parent; drop schema if exists raw cascade; create schema raw;"                    \
    "create table raw.events as select n as id, timestamptz '2025-03-01 00:30Z' + n * interval '1 hour' as at, " \
    "timestamptz '2025-03-01 00:40Z' + n * interval '1 hour' as loaded_at from generate_series(0, 239) as n;"
#define COPIED HOURLY_EVENTS "create table fct as select id, at from raw.events;"
#define FIRST_DAYS_EXPIRE "delete from raw.events where at < '2025-03-03 06:00Z';"
#define LEGACY MERGE("") FROM_EVENTS WATERMARK
#define GUARDED_LEGACY MERGE(", full_refresh=false") FROM_EVENTS WATERMARK

static ModelReport audit_on(const char *model, const char *warehouse, const char *rows)
{
    AuditRequest request = audited_request(model, warehouse, rows ? test_postgres(rows) : NULL);
    return audited_report(&request);
}

static const char *measured(const ModelReport *report, const char *key)
{
    return audited_fact(report->audit->measured, key);
}

static const FirstRun *plan(const ModelReport *report, size_t place, const char *key)
{
    cr_assert_eq(report->audit->first_runs.count, 3);
    expect_text(report->audit->first_runs.items[place].key, key);
    return &report->audit->first_runs.items[place];
}

Test(audit_history, counts_each_kind_of_loss)
{
    static const struct {
        const char *model, *rows, *key, *count, *words;
    } CASES[] = {
        {LEGACY, COPIED FIRST_DAYS_EXPIRE, "lost_older_than_inputs", "54", "2025-03-01 to 2025-03-03"},
        {LEGACY, COPIED "truncate raw.events", "lost_older_than_inputs", "240", "2025-03-01 to 2025-03-10"},
        {LEGACY, COPIED "delete from raw.events where id between 96 and 119 or id = 200", "lost_removed_from_inputs",
         "25", "2025-03-05 and 2025-03-09"},
        /* Another row of the same hour does not stand in for it. */
        {LEGACY, COPIED "update raw.events set id = -1 where id = 100", "lost_removed_from_inputs", "1", "2025-03-05"},
        {LEGACY, COPIED "insert into fct values (-1, null), (-2, null)", "lost_without_event_time", "2", "NULL"},
        {MERGE(", begin='2025-03-04'") FROM_EVENTS WATERMARK, COPIED, "lost_before_begin", "72", "begin=2025-03-04"},
        {MERGE("") "select e.id, e.at from" EVENTS "e join" PLANS "p using (id)" WATERMARK,
         COPIED "create table raw.plans as select id from raw.events where id < 230", "lost_removed_from_inputs", "10",
         "2025-03-10"},
        {MICROBATCH(", unique_key='id'") "select id, at from {{ source('raw', 'events').render() }} "
                                         "{% if model.batch %} where at >= '{{ model.batch.event_time_start }}' and "
                                         "at < '{{ model.batch.event_time_end }}' {% endif %}",
         COPIED FIRST_DAYS_EXPIRE, "lost_older_than_inputs", "54", "54 of the 240 rows of public.fct"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ModelReport report = audit_on(CASES[i].model, "postgres", CASES[i].rows);
        const Finding *finding = audited_finding(&report, "history_only_in_table");
        cr_assert(finding, "case %zu", i);
        expect_text(measured(&report, CASES[i].key), CASES[i].count);
        expect_text(measured(&report, "rows_lost_by_full_refresh"), CASES[i].count);
        expect_holds(finding->message, CASES[i].words);
    }
}

Test(audit_history, takes_no_moved_row_for_a_lost_one)
{
    ModelReport report =
        audit_on(GUARDED_LEGACY, "postgres", COPIED "update raw.events set at = at + interval '2 days' where id = 50");
    expect_text(measured(&report, "rows_lost_by_full_refresh"), "0");
    cr_expect_null(audited_finding(&report, "history_only_in_table"));
    expect_holds(plan(&report, 0, "full_refresh")->text, "none of the 240 rows of public.fct");
    expect_holds(plan(&report, 0, "full_refresh")->text, "can be removed");
}

Test(audit_history, counts_totals_that_would_shrink)
{
    const char *model = "{{ config(materialized='incremental', unique_key='day') }} select cast(at as date) as day, "
                        "count(*) as n from" EVENTS GUARDED("where at >= current_date - 1") "group by 1";
    ModelReport report = audit_on(model, "postgres",
                                  HOURLY_EVENTS "create table fct as select cast(at as date) as day, count(*) as n "
                                                "from raw.events group by 1;" FIRST_DAYS_EXPIRE);
    expect_text(measured(&report, "lost_older_than_inputs"), "2");
    expect_text(measured(&report, "lost_with_lower_totals"), "1");
    expect_text(measured(&report, "last_day_lost"), "2025-03-03");
}

Test(audit_history, looks_through_a_parent_that_keeps_history)
{
    test_write("models/parent.sql", LEGACY);
    ModelReport report = audit_on(MERGE("") "select id, at from {{ ref('parent') }}" WATERMARK, "postgres",
                                  COPIED "create table parent as table fct;" FIRST_DAYS_EXPIRE);
    expect_text(measured(&report, "lost_with_parent_rebuilt"), "54");
    expect_holds(audited_finding(&report, "history_only_in_table")->message, "gone once its parents are rebuilt");
}

Test(audit_history, counts_whole_days_where_the_query_cannot_be_run)
{
    const char *model = MERGE("") "{% set limit = run_query('select 1000').columns[0].values()[0] if execute %}"
                                  "select id, at from (select * from" EVENTS "where id < {{ limit }}) as e " WATERMARK;
    ModelReport report = audit_on(model, "postgres", COPIED FIRST_DAYS_EXPIRE);
    expect_holds(audited_finding(&report, "history_only_in_table")->message, "at least 48 of");
    report = audit_on(model, "postgres", COPIED);
    expect_text(measured(&report, "rows_lost_by_full_refresh"), "");
    expect_holds(plan(&report, 1, "full_refresh")->text, "was not measured");
}

Test(audit_history, leads_with_keeping_the_table_and_prices_the_rest)
{
    ModelReport report = audit_on(GUARDED_LEGACY, "postgres", COPIED FIRST_DAYS_EXPIRE);
    cr_expect_eq(report.audit->verdict, VERDICT_READY);
    cr_expect_null(audited_finding(&report, "small_table"));
    expect_lacks(plan(&report, 0, "keep_table")->text, "loses");
    expect_holds(plan(&report, 1, "full_refresh")->text, "lose 54 of the 240 rows");
    expect_holds(plan(&report, 2, "chunks")->text, "lose 54 of the 240 rows");
    expect_lacks(plan(&report, 1, "full_refresh")->text, "removed");
}

Test(audit_history, prices_a_backfill_that_deletes)
{
    const char *rows = COPIED "delete from raw.events where id in (3, 200, 201)";
    ModelReport deleting = audit_on(LEGACY, "redshift", rows);
    ModelReport merging = audit_on(LEGACY, "postgres", rows);
    ModelReport unmeasured = audit_on(LEGACY, "redshift", NULL);
    expect_holds(plan(&deleting, 0, "keep_table")->text, "loses 2 rows that the inputs no longer give (2025-03-09)");
    expect_lacks(plan(&merging, 0, "keep_table")->text, "loses");
    expect_holds(plan(&unmeasured, 0, "keep_table")->text, "were not counted");
}

Test(audit_history, says_when_the_lookback_reaches_past_the_sources)
{
    const char *model = MICROBATCH(", lookback=18, full_refresh=false") FROM_EVENTS;
    ModelReport report = audit_on(model, "redshift", COPIED FIRST_DAYS_EXPIRE);
    expect_holds(audited_finding(&report, "history_only_in_table")->message, "with lookback=18, loses 30 of them");
    cr_expect_eq(audited_finding(&report, "history_only_in_table")->severity, SEVERITY_WARNING);
}

Test(audit_history, says_what_it_did_not_measure)
{
    const char *databases[] = {NULL, HOURLY_EVENTS};
    for (size_t i = 0; i < COUNT_OF(databases); i++) {
        ModelReport report = audit_on(GUARDED_LEGACY, "postgres", databases[i]);
        plan(&report, 0, "keep_table");
        expect_holds(plan(&report, 1, "full_refresh")->text, "were not counted");
        expect_holds(plan(&report, 2, "chunks")->text, "full_refresh=false is usually there to protect");
        report = audit_on(MICROBATCH(", unique_key='id', full_refresh=false") FROM_EVENTS, "postgres", databases[i]);
        expect_holds(audited_finding(&report, "full_refresh_off")->fix.text, "Keep it");
    }
}

Test(audit_history, leaves_the_guard_of_a_moved_model_alone)
{
    ModelReport report =
        audit_on(MICROBATCH(", unique_key='id', full_refresh=false") FROM_EVENTS, "postgres", COPIED FIRST_DAYS_EXPIRE);
    cr_expect_null(audited_finding(&report, "full_refresh_off"));
    cr_expect_eq(audited_finding(&report, "history_only_in_table")->severity, SEVERITY_INFO);
}

Test(audit_history, finds_the_table_without_a_profile)
{
    ModelReport report =
        audit_on(LEGACY, "postgres", COPIED FIRST_DAYS_EXPIRE "create schema marts; alter table fct set schema marts");
    expect_holds(audited_finding(&report, "history_only_in_table")->message, "54 of the 240 rows of marts.fct");
    report = audit_on(LEGACY, "postgres", "create schema dev; create table dev.fct as table marts.fct");
    expect_text(measured(&report, "table_rows"), "");
}
