#include "tests/support/migrated.h"

#include "base/file.h"

static const char *url;

void migrated_prepare(const char *change)
{
    url = shop_load(change);
    shop_write_sources("shop", "{loaded_at_field: _loaded_at}", NULL);
}

void migrated_add_model(const char *name, const char *code)
{
    test_write(arena_printf(test_arena(), "shop/models/%s.sql", name), code);
}

const char *migrated_model_text(const char *name)
{
    return test_read(arena_printf(test_arena(), "shop/models/%s.sql", name));
}

Strings migrated_command(const char *words)
{
    Arena *arena = test_arena();
    Strings command = strings_split(
        arena, arena_printf(arena, "%s migrate %s --project-dir shop --db %s", test_binary(), words, url), ' ');
    LIST_PUSH(arena, &command, NULL);
    return command;
}

Checked migrated_run(const char *words)
{
    Outcome outcome = test_spawn(migrated_command(arena_printf(test_arena(), "%s --json report.json", words)).items);
    return (Checked){outcome, test_json(test_read("report.json")), url};
}

static const char *fate_of(const json_t *model)
{
    const json_t *obstacles = json_at(model, "obstacles");
    Strings codes = {0};
    for (size_t i = 0; i < json_array_size(obstacles); i++) {
        LIST_PUSH(test_arena(), &codes, json_text_at(json_array_get(obstacles, i), "code"));
    }
    if (json_is_true(json_at(model, "moved"))) {
        return "moves";
    }
    if (!json_is_true(json_at(model, "selected"))) {
        return json_is_true(json_at(model, "rejected")) ? "in the way" : "unselected";
    }
    return arena_printf(test_arena(), "stays%s%s", codes.count ? ": " : "", strings_join(test_arena(), codes, " "));
}

const char *migrated_fates(Checked checked)
{
    const json_t *models = json_at(checked.report, "models");
    Strings fates = {0};
    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *model = json_array_get(models, i);
        strings_addf(test_arena(), &fates, "%s %s", json_text_at(model, "name"), fate_of(model));
    }
    return strings_join(test_arena(), fates, ", ");
}

const char *runbook_commands(Checked checked, const char *part)
{
    const json_t *steps = json_object_get(json_at(checked.report, "runbook"), part);
    Strings commands = {0};
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const char *command = json_string_value(json_at(json_array_get(steps, i), "command"));
        LIST_PUSH(test_arena(), &commands,
                  command ? text_replace(test_arena(), command, " --project-dir shop", "") : "-");
    }
    return strings_join(test_arena(), commands, "\n");
}

const char *migrated_files(void)
{
    Arena *arena = test_arena();
    Strings names = file_list(arena, file_join(arena, test_directory(), "shop"));
    Text all = {.arena = arena};
    for (size_t i = 0; i < names.count; i++) {
        text_addf(&all, "%s\n%s\n", names.items[i], test_read(file_join(arena, "shop", names.items[i])));
    }
    return text_string(&all);
}
