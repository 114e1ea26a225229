/* Enforced contracts in a replay. tests/migrations/contracts.py holds the same against real dbt. */
#include "tests/support/migration.h"

#define COLUMNS(amount, kind)                                                                                     \
    "[{name: id, data_type: int}, {name: occurred_at, data_type: timestamptz}, {name: amount, data_type: " amount \
    "}, {name: kind, data_type: " kind "}]"
#define SOUND COLUMNS("numeric", "text")
#define QUERY \
    "select id, id / 7.0 as amount, nullif('kind ' || id % 130, 'kind 129') as kind, occurred_at from " EVENTS "\n"

static const char *entry(const char *model, const char *columns)
{
    return arena_printf(test_arena(),
                        "{name: %s, config: {contract: {enforced: true}, on_schema_change: append_new_columns}, "
                        "columns: %s}",
                        model, columns);
}

static Replayed replay_under(const char *legacy, const char *microbatch, Migration migration)
{
    test_write("models/contracts.yml", arena_printf(test_arena(), "models: [%s, %s]", entry("legacy", legacy),
                                                    entry("microbatch", microbatch)));
    migration.legacy = MERGE QUERY SINCE_MAXIMUM(4);
    migration.microbatch = migration.microbatch ? migration.microbatch : KEYED QUERY;
    return migration_replay(migration);
}

Test(contract, fails_the_replay_where_it_fails_dbt)
{
    const char *const cases[][3] = {
        {COLUMNS("numeric", "string"), "does not translate inside a batch", "Write data_type: text"},
        {COLUMNS("int", "text"), "amount is numeric and should be integer", "dbt fails here too"},
        {COLUMNS("numeric", "text}, {name: more, data_type: int"), "more is not selected", "dbt fails here too"},
        {"[{name: id, data_type: int}]", "amount is not declared", "dbt fails here too"},
        {COLUMNS("numeric", "varchar(7)"), "too long", ""},
        {COLUMNS("numeric", "text, constraints: [{type: not_null}]"), "not-null", ""},
        {COLUMNS("numeric", "text, constraints: [{type: unique}]"), "unique", ""},
        {COLUMNS("numeric, constraints: [{type: check, expression: amount < 20}]", "text"), "`amount < 20` fails", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_refusal(replay_under(SOUND, cases[i][0], (Migration){0}), cases[i][1], cases[i][2]);
    }
    expect_refusal(replay_under(COLUMNS("int", "text"), SOUND, (Migration){0}), "should be integer", "");
    Migration syncing = {.microbatch = MICROBATCH(DAILY ", unique_key='id', on_schema_change='ignore'") QUERY};
    expect_refusal(replay_under(SOUND, SOUND, syncing), "on_schema_change='ignore'", "append_new_columns");
}

Test(contract, is_translated_outside_a_batch)
{
    Replayed replayed = replay_under(COLUMNS("numeric", "string"), SOUND, (Migration){0});
    cr_expect_eq(replayed.outcome.status, 0, "%s", replayed.outcome.err);
    expect_lacks(json_text_at(replayed.model, "scope"), "contract");
}

Test(contract, rounds_the_values_and_leaves_the_causes_as_they_are)
{
#define ROUNDED COLUMNS("'numeric(9,1)'", "text")
    Replayed replayed = replay_under(ROUNDED, ROUNDED, (Migration){.change = ONE_LATE_ROW, .flags = "--keep"});
    expect_text(replayed_causes(replayed), "lookback microbatch 1!");
    const char *table = json_text_at(replayed.model, "tables.microbatch");
    expect_text(test_select(replayed.url, arena_printf(test_arena(), "select amount from %s where id = 3", table)),
                "0.4");
}

Test(contract, that_cannot_be_tried_is_in_the_scope)
{
    Migration elsewhere = {.flags = "--warehouse snowflake"};
    Replayed replayed = replay_under(SOUND, COLUMNS("int", "string"), elsewhere);
    expect_text(json_text_at(replayed.model, "verdict"), "identical");
    expect_holds(json_text_at(replayed.model, "scope"), "only the contract's column names were tested");
    expect_refusal(replay_under(SOUND, "[{name: id, data_type: int}]", elsewhere), "amount is not declared", "");
    replayed = replay_under(SOUND, COLUMNS("numeric", "text, constraints: [{type: foreign_key, expression: t (k)}]"),
                            (Migration){0});
    expect_holds(json_text_at(replayed.model, "scope"), "foreign_key constraints were not tested");
}

Test(contract, check_cannot_write)
{
    Migration migration = {
        .change = "create function raw.wipe() returns bool language sql as 'delete from raw.users; select true'"};
    Replayed replayed = replay_under(
        SOUND, COLUMNS("numeric", "text, constraints: [{type: check, expression: raw.wipe()}]"), migration);
    cr_expect_eq(replayed.outcome.status, 2);
    expect_text(test_select(replayed.url, "select count(*) from raw.users"), "3");
}
