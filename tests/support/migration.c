#include "tests/support/migration.h"

#include <stdlib.h>

static const char SHOP[] =
    "drop schema if exists raw cascade; create schema raw;"
    "create table raw.events as select n as id, n % 3 as user_id, 10 + n % 7 as amount, at as occurred_at,"
    "    at + interval '5 minutes' as _loaded_at, null::timestamptz as _removed_at"
    "  from generate_series(0, 143) as n,"
    "    lateral (select timestamptz '2025-03-01 00:30Z' + n * interval '2 hours' as at) as t;"
    "create table raw.users as select n as user_id, 'user' || n || '@example.com' as email,"
    "    timestamptz '2025-02-01Z' as created_at, timestamptz '2025-02-01Z' as _loaded_at,"
    "    null::timestamptz as _removed_at from generate_series(0, 2) as n;";

static const char *or_else(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

const char *shop_load(const char *change)
{
    return test_postgres(arena_printf(test_arena(), "%s%s", SHOP, or_else(change, "")));
}

void shop_write_sources(const char *folder, const char *events_config, const char *users_config)
{
    Arena *arena = test_arena();
    test_write(arena_printf(arena, "%s/dbt_project.yml", folder), "name: shop\nprofile: shop\n");
    test_write(arena_printf(arena, "%s/models/sources.yml", folder),
               arena_printf(
                   arena,
                   "sources:\n- name: raw\n  tables:\n  - {name: events, config: %s}\n  - {name: users, config: %s}\n",
                   or_else(events_config, "{loaded_at_field: _loaded_at, event_time: occurred_at}"),
                   or_else(users_config, "{}")));
}

const char *migration_prepare(Migration migration)
{
    shop_write_sources(".", migration.events_config, migration.users_config);
    test_write("models/legacy.sql", or_else(migration.legacy, MERGE SELECT_EVENTS SINCE_MAXIMUM(4)));
    test_write("models/microbatch.sql",
               or_else(migration.microbatch, MICROBATCH(DAILY ", unique_key='id'") SELECT_EVENTS));
    return shop_load(migration.change);
}

Replayed migration_replay(Migration migration)
{
    Arena *arena = test_arena();
    Replayed replayed = {.url = migration_prepare(migration)};
    const char *flags = or_else(migration.flags, "");
    bool scheduled = strstr(flags, "--at ") || strstr(flags, "--from ");
    Strings words = strings_split(arena,
                                  arena_printf(arena, "%s replay legacy microbatch --db %s --json report.json %s %s",
                                               test_binary(), replayed.url,
                                               scheduled ? "" : "--from 2025-03-05T06:00 --to 2025-03-13T06:00", flags),
                                  ' ');
    LIST_PUSH(arena, &words, NULL);
    replayed.outcome = test_spawn(words.items);
    replayed.model = json_at(test_json(test_read("report.json")), "models.0");
    cr_assert(replayed.model, "%s", replayed.outcome.err);
    expect_lacks(json_text_at(replayed.model, "notes"), "could not be finished");
    return replayed;
}

const char *json_text_at(const json_t *root, const char *path)
{
    const json_t *value = json_at(root, path);
    char *dump = value && !json_is_string(value) ? json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    const char *text = arena_strdup(test_arena(), dump ? dump : json_string_value(value));
    free(dump);
    return or_else(text, "(absent)");
}

json_t *replayed_finding(Replayed replayed, const char *code)
{
    const json_t *findings = json_at(replayed.model, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        if (text_equal(json_text_at(json_array_get(findings, i), "code"), code)) {
            return json_array_get(findings, i);
        }
    }
    return NULL;
}

const char *replayed_causes(Replayed replayed)
{
    if (json_is_string(json_at(replayed.model, "error"))) {
        return json_text_at(replayed.model, "error");
    }
    const json_t *findings = json_at(replayed.model, "findings");
    Strings causes = {0};
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *severity = json_text_at(finding, "severity");
        if (!text_equal(severity, "info")) {
            strings_addf(test_arena(), &causes, "%s%s %s %s%s", text_equal(severity, "warning") ? "~" : "",
                         json_text_at(finding, "code"), json_text_at(finding, "side"), json_text_at(finding, "rows"),
                         json_is_true(json_at(finding, "fix.verified")) ? "!" : "");
        }
    }
    return strings_join(test_arena(), causes, ", ");
}

void expect_unchecked(Replayed replayed, const char *cause, const char *next_step)
{
    cr_expect_eq(replayed.outcome.status, 2);
    expect_text(json_text_at(replayed.model, "verdict"), "error");
    expect_holds(replayed.outcome.err, cause);
    expect_holds(replayed.outcome.err, next_step);
}

void expect_refusal(Replayed replayed, const char *cause, const char *next_step)
{
    expect_unchecked(replayed, cause, next_step);
    expect_text(test_select(replayed.url, SCRATCH_TABLES), "0");
}

void expect_drilled_short(Replayed replayed, const char *input)
{
    cr_expect_eq(replayed.outcome.status, 1, "%s", replayed.outcome.err);
    expect_holds(json_text_at(replayed.model, "scope"), "\"drilled\"");
    expect_text(json_text_at(replayed_finding(replayed, "lookback"), "evidence.input"), input);
}
