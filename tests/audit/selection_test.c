/* `convert` on several models, and what `audit` says that it would take. */
#include "tests/support/converted.h"

#define RECENT(days) GUARDED("where at >= current_date - " days)
#define PLAIN MERGE("")

static void write_chain(void)
{
    audited_write(PLAIN "select id, at from" CLICKS RECENT("5"));
    test_write("models/between.sql", "select * from {{ ref('fct') }}");
    test_write("models/child.sql", PLAIN "select id, at from {{ ref('between') }}\n" RECENT("2"));
}

Test(convert_selection, gives_a_child_the_lookback_of_its_parent)
{
    write_chain();
    Outcome outcome = batchproof("convert", "--select", "fct+", "--begin", "2025-03-01", "--write");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    expect_holds(test_read("models/child.sql"), "lookback=5");
    expect_holds(outcome.err, "lookback is 5: each run of fct builds that many days again");
    expect_holds(test_read("models/between.yml"), "event_time: at");
    cr_expect_eq(batchproof("audit", "--fail-on", "warning").status, 0);
}

Test(convert_selection, obeys_a_given_lookback_and_says_what_it_loses)
{
    write_chain();
    Outcome outcome = batchproof("convert", "fct", "--begin", "2025-03-01", "--lookback", "1");
    expect_holds(outcome.out, "lookback=1");
    expect_holds(outcome.err, "could reach back 5 days");
}

Test(convert_selection, gives_a_parent_one_event_time)
{
    audited_write(PLAIN "select id, at from" CLICKS RECENT("2"));
    test_write("models/paid.sql", PLAIN "select id, paid_at from" CLICKS GUARDED("where paid_at >= current_date - 2"));
    cr_assert_eq(batchproof("convert", "fct", "paid", "--begin", "2025-03-01", "--write").status, 0);
    expect_holds(test_read("models/sources.yml"), "clicks # no time yet\n        config:\n          event_time: at\n");
    expect_holds(test_read("models/paid.sql"), "{% if model.batch %}\nwhere paid_at >= ");
    cr_expect_eq(batchproof("audit", "--fail-on", "warning").status, 0);
}

Test(convert_selection, leaves_only_the_model_whose_edit_reaches_too_far)
{
    write_chain();
    test_write("models/stg.sql", "select * from" CLICKS);
    test_write("models/twin.sql", "select 1");
    test_write("models/schema.yml",
               "models:\n  - name: stg\n    config: &shared\n      tags: a\n  - name: twin\n    config: *shared\n");
    const char *anchored = PLAIN "select id, at from {{ ref('stg') }}\n" RECENT("2");
    test_write("models/anchored.sql", anchored);
    Outcome outcome = batchproof("convert", "--select", "anchored fct+", "--begin", "2025-03-01", "--write");
    cr_expect_eq(outcome.status, 1);
    expect_holds(outcome.err, "2 of 3 models converted");
    expect_text(test_read("models/anchored.sql"), anchored);
    expect_lacks(test_read("models/schema.yml"), "event_time");
    expect_holds(test_read("models/child.sql"), "microbatch");
}

Test(convert_selection, prints_the_rewrite_with_begin_to_fill_in_and_writes_nothing)
{
    const char *model = PLAIN "select * from (" FROM_EVENTS "union all select id, at from" CLICKS
                              "where at >= '2025-03-03') u\n" RECENT("2");
    audited_write(model);
    Outcome outcome = batchproof("convert", "fct", "--write");
    cr_expect_eq(outcome.status, 2);
    expect_holds(outcome.out, "begin='" BEGIN_TO_FILL_IN "'");
    expect_holds(outcome.err, "2025-03-03, so that day may not be the right begin");
    expect_text(test_read("models/fct.sql"), model);
}

Test(convert_selection, lists_all_obstacles_at_once)
{
    const char *obstacles = converted_obstacles(
        APPEND(", pre_hook='set timezone to \\'Asia/Tokyo\\''") "select seen_at, sent_at, lag(id) over (order by id) "
                                                                "as previous from" CLICKS,
        "postgres");
    const char *expected[] = {"has no PARTITION BY",  "holds for one session", "a guess is",
                              "how late rows arrive", "needs a unique key",    "oldest row"};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        expect_holds(obstacles, expected[i]);
    }
}

Test(convert_selection, sets_a_config_that_is_built_elsewhere)
{
    test_write("macros/settings.sql", "{% macro settings() %}{{ config(materialized='incremental', "
                                      "incremental_strategy='merge', unique_key='id') }}{% endmacro %}");
    const char *heads[] = {
        "{% set s = {'materialized': 'incremental', 'incremental_strategy': 'merge', 'unique_key': 'id'} %}{{ "
        "config(meta=s, **s) }}",
        "{% set s = {'materialized': 'incremental', 'unique_key': 'id'} %}{{ config(s) }}",
        "{% if target.name != 'ci' %}" PLAIN "{% else %}" APPEND("") "{% endif %}",
        "{{ config(tags='a') }}{{ settings() }}",
    };
    test_write("dbt_project.yml", "name: shop\nmodels: {+begin: '2025-03-01'}");
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        Conversion conversion = converted(with_part("%s\n" FROM_EVENTS WATERMARK, heads[i]), "duckdb", NULL);
        const char *code = converted_file(&conversion, "models/fct.sql");
        expect_holds(code, "incremental_strategy='microbatch'");
        cr_expect_null(json_object_get(project_node(conversion.project, "model.shop.fct")->config, "unique_key"), "%s",
                       code);
    }
}

Test(convert_selection, spells_out_the_types_of_a_contract)
{
    test_write("models/schema.yml",
               "models:\n  - name: fct\n    config: {contract: {enforced: true}, on_schema_change: fail}\n"
               "    columns: [{name: id, data_type: string}, {name: at, data_type: timestamp}]\n");
    Conversion conversion = converted(LEGACY FROM_EVENTS WATERMARK, "postgres", NULL);
    expect_holds(text_lower(test_arena(), converted_file(&conversion, "models/schema.yml")), "data_type: text");
}

#define FOREIGN_KEY(action)                                                                      \
    "models:\n  - name: fct\n    config: {contract: {enforced: true}, on_schema_change: fail}\n" \
    "    columns: [{name: at, data_type: timestamp}, {name: id, data_type: text, "               \
    "constraints: [{type: foreign_key, expression: 'shop.parent (id)" action "'}]}]\n"

Test(convert_selection, tells_of_a_foreign_key_that_cascades)
{
    test_write("models/schema.yml", FOREIGN_KEY(" ON DELETE CASCADE"));
    expect_holds(converted_notes(LEGACY FROM_EVENTS WATERMARK, "postgres"), "foreign key on id cascades");
    test_write("models/schema.yml", FOREIGN_KEY(""));
    expect_lacks(converted_notes(LEGACY FROM_EVENTS WATERMARK, "postgres"), "cascades");
}

#define BY_LOAD(more, times)                       \
    MERGE(", begin='2025-03-01', lookback=3" more) \
    "select id, " times ", loaded_at from" CLICKS GUARDED("where loaded_at > (select max(loaded_at) from {{ this }})")

Test(convert_selection, takes_a_guess_only_where_the_model_supports_it)
{
    expect_holds(converted_notes(BY_LOAD("", "sent_at"), "postgres"), "a guess: no other column");
    expect_holds(converted_notes(BY_LOAD(", cluster_by=['seen_at::date']", "sent_at, seen_at"), "postgres"),
                 "event_time is seen_at, a guess: the table is clustered");
    expect_holds(converted_obstacles(BY_LOAD("", "sent_at, seen_at"), "postgres"), "a guess is sent_at");
}

static Move move_of(const char *model)
{
    ModelReport report = {0};
    Error err;
    assert_ok(convert_audit(test_arena(), audited_request(model, "postgres", NULL), (Facts){0},
                            &(Survey){.arena = test_arena()}, &report, &err));
    for (size_t i = 0; i < report.findings.count && report.audit->move.effort == EFFORT_AUTOMATIC; i++) {
        const Finding *finding = &report.findings.items[i];
        cr_expect(finding->mended || finding->severity == SEVERITY_INFO, "%s", finding->code);
    }
    return report.audit->move;
}

Test(audit_effort, counts_nothing_that_convert_mends)
{
    Move annotated = move_of(PLAIN "select c.id, c.at from" CLICKS "c" RECENT("2"));
    cr_assert(annotated.effort == EFFORT_AUTOMATIC && annotated.obstacles.count == 0 && annotated.parents.count == 1);
    expect_text(annotated.parents.items[0].parent, "raw.clicks");
    cr_expect_eq(move_of(PLAIN "select * from (select id, at, lag(at) over (order by at) as previous from" EVENTS
                               ") e" RECENT("2"))
                     .effort,
                 EFFORT_AUTOMATIC);
    cr_expect_eq(move_of(PLAIN FROM_EVENTS).effort, EFFORT_NEEDS_INPUT);
    cr_expect_eq(move_of(PLAIN "select id, at, lag(at) over (order by at) as previous from" EVENTS RECENT("2")).effort,
                 EFFORT_REDESIGN);
    cr_expect_eq(move_of(MICROBATCH(", unique_key='id'") FROM_EVENTS).effort, EFFORT_DONE);
}
