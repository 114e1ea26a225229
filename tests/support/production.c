#include "tests/support/production.h"

#include "base/json.h"

static const char *url;

void production_add_model(const char *name, const char *code)
{
    test_write(arena_printf(test_arena(), "models/%s.sql", name), code);
}

void production_prepare(const char *script, const char *fct)
{
    url = shop_load(arena_printf(test_arena(), "drop schema public cascade; create schema public; %s", script));
    shop_write_sources(".", NULL, NULL);
    production_add_model("fct", fct);
}

const char *production_url(void)
{
    return url;
}

Replayed production_verify(const char *flags)
{
    Arena *arena = test_arena();
    Strings words = strings_split(
        arena, arena_printf(arena, "%s verify --json - --db %s --at " PRESENT " %s", test_binary(), url, flags), ' ');
    LIST_PUSH(arena, &words, NULL);
    Outcome outcome = test_spawn(words.items);
    return (Replayed){outcome, json_at(test_json(outcome.out), "models.0"), url};
}

const char *verified_days(Replayed verified)
{
    const json_t *days = json_at(verified.model, "days");
    Strings found = {0};
    for (size_t i = 0; i < json_array_size(days); i++) {
        const json_t *day = json_array_get(days, i);
        if (json_integer_value(json_at(day, "missing")) || json_integer_value(json_at(day, "extra"))) {
            strings_addf(test_arena(), &found, "%s -%s+%s%s", json_text(day, "day") + sizeof("2025-03"),
                         json_text_at(day, "missing"), json_text_at(day, "extra"),
                         json_is_true(json_at(day, "pending")) ? " pending" : "");
        }
    }
    return strings_join(test_arena(), found, ", ");
}

const char *verified_causes(Replayed verified)
{
    const json_t *findings = json_at(verified.model, "findings");
    Strings found = {0};
    cr_assert(findings && !json_at(verified.model, "error"), "%s", verified.outcome.err);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        if (text_equal(json_text(finding, "severity"), "error")) {
            strings_addf(test_arena(), &found, "%s %s", json_text(finding, "code"), json_text_at(finding, "rows"));
        } else {
            strings_addf(test_arena(), &found, "~%s", json_text(finding, "code"));
        }
    }
    return strings_join(test_arena(), found, ", ");
}

static const char *lines_of(Outcome outcome, const char *list, const char *key)
{
    const json_t *entries = json_at(test_json(outcome.out), list);
    Strings lines = {0};
    cr_assert(entries, "%s", outcome.err);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        LIST_PUSH(test_arena(), &lines, json_text(json_array_get(entries, i), key));
    }
    return strings_join(test_arena(), lines, "\n");
}

const char *repair_commands(Outcome outcome)
{
    return lines_of(outcome, "repair", "command");
}

const char *repair_left(Outcome outcome)
{
    return lines_of(outcome, "not_repaired", "why");
}
