/* Replays recorded scenarios on DuckDB itself, and holds the results against what dbt built. Each is a folder with a
 * dbt project, load.sql, scenario.json and expected/TABLE.csv. SCENARIOS names another set than the one here. */
#include "base/file.h"
#include "tests/support/engines.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Objects may have further keys. */
static bool holds(json_t *actual, json_t *expected)
{
    const char *key = NULL;
    size_t index = 0;
    json_t *part = NULL;
    bool all =
        json_is_object(expected) ||
        (json_is_array(expected) ? json_array_size(actual) == json_array_size(expected) : json_equal(actual, expected));
    json_object_foreach (expected, key, part) {
        all &= holds(json_object_get(actual, key), part);
    }
    json_array_foreach (expected, index, part) {
        all &= holds(json_array_get(actual, index), part);
    }
    return all;
}

static Strings texts(json_t *array)
{
    Strings list = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        LIST_PUSH(test_arena(), &list, json_string_value(json_array_get(array, i)));
    }
    return list;
}

/* The file is open to one process at a time. */
static Db *open_for(Arena *arena, const char *url)
{
    Error err;
    Db *db = NULL;
    assert_ok(db_open(arena, &(DbOptions){.url = url}, &db, &err));
    return db;
}

static Outcome replay(const char *folder, const char *url, json_t *card)
{
    const char *fixed[] = {test_binary(), "replay", "legacy", "microbatch", "--project-dir", folder, "--db",
                           url,           "--keep", "--json", "-"};
    Strings words = {0};
    Strings given = texts(json_at(card, "arguments"));
    for (size_t i = 0; i < COUNT_OF(fixed) + given.count; i++) {
        LIST_PUSH(test_arena(), &words, i < COUNT_OF(fixed) ? fixed[i] : given.items[i - COUNT_OF(fixed)]);
    }
    LIST_PUSH(test_arena(), &words, strings_contain(given, "--warehouse") ? NULL : "--warehouse=postgres");
    LIST_PUSH(test_arena(), &words, NULL);
    return test_spawn(words.items);
}

static void expect_tables(const char *folder, const char *url, json_t *tables)
{
    Arena arena = {0};
    Db *db = open_for(&arena, url);
    const char *directory = file_join(&arena, folder, "expected");
    Strings files = file_list(&arena, directory);
    for (size_t i = 0; i < files.count; i++) {
        const char *built =
            json_string_value(json_object_get(tables, text_replace(&arena, files.items[i], ".csv", "")));
        cr_assert_not_null(built, "%s: no table for %s", folder, files.items[i]);
        test_run(db, arena_printf(
                         &arena, "create or replace temp table by_dbt as from %s limit 0; copy by_dbt from %s (header)",
                         built, sql_string(db_sql(db, &arena), file_join(&arena, directory, files.items[i]))));
        const char *apart =
            test_ask(db, "(from by_dbt except all from %s) union all (from %s except all from by_dbt)", built, built);
        cr_expect(!*apart, "%s: %s differs in\n%s", folder, files.items[i], apart);
    }
    arena_release(&arena);
}

/* Each wanted cause is a|b for either. Remarks are no causes, nor are audit and volume codes, which hold a dot. */
static void expect_causes(const char *folder, json_t *card, json_t *findings)
{
    Arena *arena = test_arena();
    Strings wanted = texts(json_at(card, "causes"));
    Strings allowed = strings_split(arena,
                                    arena_printf(arena, "%s|%s", strings_join(arena, wanted, "|"),
                                                 strings_join(arena, texts(json_at(card, "tolerated_causes")), "|")),
                                    '|');
    Strings found = {0};
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const char *code = json_string_value(json_at(json_array_get(findings, i), "code"));
        LIST_PUSH(arena, &found, code);
        bool informs = text_equal(json_string_value(json_at(json_array_get(findings, i), "severity")), "info");
        cr_expect(informs || strchr(code, '.') || strings_contain(allowed, code), "%s: false cause %s", folder, code);
    }
    for (size_t i = 0; i < wanted.count; i++) {
        Strings either = strings_split(arena, wanted.items[i], '|');
        bool named = false;
        for (size_t j = 0; j < either.count; j++) {
            named |= strings_contain(found, either.items[j]);
        }
        cr_expect(named, "%s: cause not found: %s", folder, wanted.items[i]);
    }
}

static void run_scenario(const char *folder)
{
    Arena arena = {0};
    const char *url = test_engine_url(ENGINE_DUCKDB);
    json_t *card = test_json(test_read(file_join(test_arena(), folder, "scenario.json")));
    setenv("TZ", json_string_value(json_at(card, "session_time_zone")), 1);
    test_run(open_for(&arena, url), test_read(file_join(&arena, folder, "load.sql")));
    arena_release(&arena);

    Outcome outcome = replay(folder, url, card);
    json_t *model = json_at(test_json(outcome.out), "models.0");
    const char *verdict = json_string_value(json_at(card, "expected.verdict"));
    cr_expect_eq(outcome.status, text_equal(verdict, "error") ? 2 : text_equal(verdict, "different"), "%s: %s", folder,
                 outcome.err);
    cr_expect(holds(model, json_at(card, "expected")), "%s: the figures are not dbt's:\n%s", folder, outcome.err);
    if (outcome.status != 2) {
        expect_causes(folder, card, json_at(model, "findings"));
        expect_tables(folder, url, json_at(model, "tables"));
    }
    unlink(url + strlen("duckdb:"));
}

Test(scenarios, build_what_dbt_built_on_duckdb)
{
    char root[PATH_MAX];
    cr_assert_not_null(realpath(getenv("SCENARIOS") ? getenv("SCENARIOS") : "tests/duckdb", root));
    Strings files = file_list(test_arena(), root);
    size_t count = 0;
    for (size_t i = 0; i < files.count; i++) {
        if (text_ends_with(files.items[i], "/scenario.json")) {
            run_scenario(
                file_join(test_arena(), root, text_replace(test_arena(), files.items[i], "/scenario.json", "")));
            count++;
        }
    }
    cr_expect_gt(count, 0);
}
