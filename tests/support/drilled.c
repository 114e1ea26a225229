#include "tests/support/drilled.h"

static const char *const SHOPS[] = {
    [ENGINE_POSTGRES] = "drop schema if exists raw cascade; create schema raw;"
                        "create table raw.events as select n as id, 10 + n % 7 as amount, (n / 7.0)::float8 as share,"
                        "    at as occurred_at, at::date as day, at + interval '5 minutes' as _loaded_at,"
                        "    at + interval '5 minutes' as updated_at"
                        "  from generate_series(0, 479) as n,"
                        "    lateral (select timestamp '2025-03-01 00:30' + n * interval '1 hour' as at) as t;",
    [ENGINE_SQLITE] = "drop table if exists events; drop table if exists app;"
                      "create table events as with recursive t(n, at) as (select 0, '2025-03-01 00:30:00' union all"
                      "    select n + 1, datetime(at, '+1 hour') from t where n < 479)"
                      "  select n as id, 10 + n % 7 as amount, n / 7.0 as share, at as occurred_at, date(at) as day,"
                      "    datetime(at, '+5 minutes') as _loaded_at, datetime(at, '+5 minutes') as updated_at from t;",
};

static const char *const MACROS[] = {
    [ENGINE_POSTGRES] = "{% macro before(time, days) %}{{ time }} - interval '{{ days }} days'{% endmacro %}",
    [ENGINE_SQLITE] = "{% macro before(time, days) %}datetime({{ time }}, '-{{ days }} days'){% endmacro %}",
};

static void write_state(Engine engine, const char *folder, Exercise exercise, const char *fct, const char *parent)
{
    Arena *arena = test_arena();
    test_spawn((const char *const[]){"/bin/rm", "-rf", folder, NULL});
    test_write(arena_printf(arena, "%s/dbt_project.yml", folder), "name: shop\nprofile: shop\n");
    const char *config =
        exercise.events_config ? exercise.events_config : "{loaded_at_field: _loaded_at, event_time: occurred_at}";
    test_write(arena_printf(arena, "%s/models/sources.yml", folder),
               arena_printf(arena,
                            "sources:\n- name: raw\n  tables:\n  - {name: events, config: %s}\n"
                            "  - {name: app, config: %s}\n",
                            config, config));
    test_write(arena_printf(arena, "%s/macros/before.sql", folder), MACROS[engine]);
    test_write(arena_printf(arena, "%s/models/fct.sql", folder), fct);
    if (parent) {
        test_write(arena_printf(arena, "%s/models/%s.sql", folder, exercise.parent.name), parent);
    }
}

Checked exercise_run(Engine engine, Exercise exercise)
{
    Arena *arena = test_arena();
    bool is_postgres = engine == ENGINE_POSTGRES;
    const char *change = text_replace(arena, exercise.change ? exercise.change : "", "RAW.", is_postgres ? "raw." : "");
    Checked checked = {
        .url = (is_postgres ? test_postgres : test_sqlite)(arena_printf(arena, "%s%s", SHOPS[engine], change))};
    ChangedFile parent = exercise.parent;
    write_state(engine, "base", exercise, exercise.legacy, parent.before);
    write_state(engine, "head", exercise, exercise.microbatch, parent.after ? parent.after : parent.before);
    const char *command = exercise.command ? exercise.command : "drill";
    bool selects = text_starts_with(command, "check") || strstr(command, "--select");
    Strings words =
        strings_split(arena,
                      arena_printf(arena, "%s|%s|--project-dir|head|--state|base|--db|%s|--json|report.json|%s",
                                   test_binary(), text_replace(arena, text_replace(arena, command, " ", "|"), "~", " "),
                                   checked.url, selects ? "" : "fct"),
                      '|');
    LIST_PUSH(arena, &words, NULL);
    checked.outcome = test_spawn(words.items);
    checked.report = test_json(test_read("report.json"));
    return checked;
}

Replayed exercise_fct(Engine engine, Exercise exercise)
{
    return checked_model(exercise_run(engine, exercise), "fct");
}

static const char *figure(const json_t *drill, const char *side)
{
    Arena *arena = test_arena();
    const json_t *times = json_at(drill, side);
    if (json_is_array(times)) {
        return arena_printf(arena, "%zu from %s", json_array_size(times), json_text_at(times, "0"));
    }
    bool at_least = json_is_true(json_at(drill, arena_printf(arena, "%s_at_least", side)));
    return arena_printf(arena, "%s%s", json_text_at(drill, side), at_least ? "+" : "");
}

const char *drilled_figures(Replayed replayed)
{
    const json_t *drills = json_at(replayed.model, "drills");
    Strings figures = {0};
    for (size_t i = 0; i < json_array_size(drills); i++) {
        const json_t *drill = json_array_get(drills, i);
        if (json_at(drill, "not_drilled")) {
            strings_addf(test_arena(), &figures, "%s: %s", json_text_at(drill, "name"),
                         json_text_at(drill, "not_drilled"));
        } else {
            strings_addf(test_arena(), &figures, "%s %s/%s", json_text_at(drill, "name"), figure(drill, "legacy"),
                         figure(drill, "microbatch"));
        }
    }
    return drills ? strings_join(test_arena(), figures, ", ") : json_text_at(replayed.model, "error");
}
