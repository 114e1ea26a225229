#include "cli/model_settings.h"

#include "base/json.h"
#include "dbt/reach.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *key;
    OptionId option;
    bool by_name; /* NAME=VALUE, which YAML may write as a mapping; a flag overrides its own name alone */
} Setting;

static const Setting SETTINGS[] = {
    {.key = "event_time", .option = OPTION_EVENT_TIME},
    {.key = "key", .option = OPTION_KEY},
    {.key = "ignore_columns", .option = OPTION_IGNORE_COLUMN},
    {.key = "tolerances", .option = OPTION_TOLERANCE, .by_name = true},
    {.key = "where", .option = OPTION_WHERE},
    {.key = "samples", .option = OPTION_SAMPLES},
    {.key = "exact", .option = OPTION_EXACT},
    {.key = "at", .option = OPTION_AT},
    {.key = "from", .option = OPTION_FROM},
    {.key = "to", .option = OPTION_TO},
    {.key = "every", .option = OPTION_EVERY},
    {.key = "schedule", .option = OPTION_SCHEDULE},
    {.key = "timezone", .option = OPTION_TIMEZONE},
    {.key = "cutover", .option = OPTION_CUTOVER},
    {.key = "history", .option = OPTION_HISTORY},
    {.key = "loaded_at", .option = OPTION_LOADED_AT, .by_name = true},
    {.key = "removed_at", .option = OPTION_REMOVED_AT, .by_name = true},
    {.key = "assume_on_time", .option = OPTION_ASSUME_ON_TIME},
    {.key = "max_statements", .option = OPTION_MAX_STATEMENTS},
    {.key = "max_bytes", .option = OPTION_MAX_BYTES},
    {.key = "accept", .option = OPTION_ACCEPT},
    {.key = "max_diff", .option = OPTION_MAX_DIFF},
};

/* It has no flag; the audit reads and checks it. */
static const char AUDIT_SETTING[] = "disable_rules";

/* A setting also goes by its flag's name. */
static bool find_setting(Arena *arena, const char *key, const Setting **out, Error *err)
{
    Strings keys = {0};
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        if (text_equal(text_replace(arena, key, "-", "_"), SETTINGS[i].key) ||
            text_equal(text_replace(arena, key, "_", "-"), option_name(SETTINGS[i].option))) {
            *out = &SETTINGS[i];
            return true;
        }
        LIST_PUSH(arena, &keys, SETTINGS[i].key);
    }
    LIST_PUSH(arena, &keys, AUDIT_SETTING);
    const char *nearest = strings_nearest(keys, key);
    error_set(err, ERROR_INPUT, "there is no setting `%s`", key);
    return nearest ? error_hint(err, "Did you mean `%s`?", nearest)
                   : error_hint(err, "The settings are %s.", strings_join(arena, keys, ", "));
}

static bool read_values(Arena *arena, const Setting *setting, const json_t *value, Strings *out, Error *err)
{
    if (OPTIONS[setting->option].type == TYPE_SWITCH) {
        if (json_is_true(value)) {
            LIST_PUSH(arena, out, "");
        }
        return json_is_boolean(value) || error_set(err, ERROR_INPUT, "`%s` takes true or false", setting->key);
    }
    size_t expected = json_is_array(value) ? json_array_size(value) : 1;
    *out = json_strings(arena, value);
    if (setting->by_name && json_is_object(value)) {
        Strings names = json_keys(arena, value);
        expected = names.count;
        for (size_t i = 0; i < names.count; i++) {
            const char *text = json_scalar(arena, json_object_get(value, names.items[i]));
            if (text) {
                strings_addf(arena, out, "%s=%s", names.items[i], text);
            }
        }
    }
    bool repeats = OPTIONS[setting->option].repeats;
    const char *shape = setting->by_name ? "a mapping of names to values" : repeats ? "a value or a list" : "one value";
    return (out->count == expected && (repeats || expected == 1)) ||
           error_set(err, ERROR_INPUT, "`%s` takes %s", setting->key, shape);
}

static bool read_settings(Arena *arena, const json_t *settings, Arguments *out, Error *err)
{
    if (settings && !json_is_object(settings) && !json_is_null(settings)) {
        return error_set(err, ERROR_INPUT, "expected settings with their values, as in `key: order_id`");
    }
    Strings keys = json_keys(arena, settings);
    for (size_t i = 0; i < keys.count; i++) {
        const json_t *value = json_object_get(settings, keys.items[i]);
        const Setting *setting = NULL;
        Strings values = {0};
        if (text_equal(keys.items[i], AUDIT_SETTING)) {
            continue;
        }
        if (!find_setting(arena, keys.items[i], &setting, err) ||
            (!json_is_null(value) && !read_values(arena, setting, value, &values, err))) {
            return false;
        }
        for (size_t j = 0; j < values.count; j++) {
            if (!option_add(arena, out, setting->option, values.items[j], err)) {
                return false;
            }
        }
    }
    return true;
}

/* Run times are a list or a range, and a range steps by --every or by --schedule. A flag of one form sets the stored
 * settings of the others aside. */
static bool schedule_is_overridden(const Arguments *flags, OptionId option)
{
    bool listed = option_given(flags, OPTION_AT);
    bool stepped = option_given(flags, OPTION_EVERY);
    bool by_cron = option_given(flags, OPTION_SCHEDULE);
    switch (option) {
    case OPTION_AT:
        return option_given(flags, OPTION_FROM) || option_given(flags, OPTION_TO) || stepped || by_cron;
    case OPTION_FROM:
    case OPTION_TO:
        return listed;
    case OPTION_EVERY:
        return listed || by_cron;
    case OPTION_SCHEDULE:
    case OPTION_TIMEZONE:
        return listed || stepped;
    default:
        return false;
    }
}

static const char *name_in(Arena *arena, const char *pair)
{
    return text_trim(arena, arena_strndup(arena, pair, strcspn(pair, "=")));
}

static Strings merge_by_name(Arena *arena, Strings stored, Strings typed)
{
    Strings merged = {0};
    Strings names = {0};
    for (size_t i = 0; i < typed.count; i++) {
        LIST_PUSH(arena, &names, name_in(arena, typed.items[i]));
    }
    for (size_t i = 0; i < stored.count; i++) {
        if (!strings_contain_folded(names, name_in(arena, stored.items[i]))) {
            LIST_PUSH(arena, &merged, stored.items[i]);
        }
    }
    for (size_t i = 0; i < typed.count; i++) {
        LIST_PUSH(arena, &merged, typed.items[i]);
    }
    return merged;
}

bool model_settings_apply(Arena *arena, const Project *project, const Node *model, const Arguments *flags,
                          Arguments *out, Error *err)
{
    Arguments stored = {0};
    if (!read_settings(arena, json_object_get(json_object_get(model->config, "meta"), "batchproof"), &stored, err)) {
        error_wrap(err, "meta.batchproof of %s", model->name);
        const char *path = model->properties_path ? model->properties_path : model->path;
        return error_locate(err, project_path(arena, project, path), model->properties_line);
    }
    *out = *flags;
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        OptionId option = SETTINGS[i].option;
        if (SETTINGS[i].by_name) {
            out->values[option] = merge_by_name(arena, stored.values[option], out->values[option]);
        } else if (!option_given(out, option) && !schedule_is_overridden(flags, option)) {
            out->values[option] = stored.values[option];
        }
    }
    return true;
}

void model_settings_inherit(Arena *arena, const Project *project, const Node *model, Arguments *own)
{
    Arena scratch = {0};
    Nodes above = reach_ancestry(&scratch, project, model->parents);
    bool timed = option_given(own, OPTION_AT) || option_given(own, OPTION_EVERY) || option_given(own, OPTION_SCHEDULE);
    for (size_t i = above.count; i-- > 0;) {
        Arguments stored = {0};
        Error its_own_fault;
        if (!read_settings(arena, json_object_get(json_object_get(above.items[i]->config, "meta"), "batchproof"),
                           &stored, &its_own_fault)) {
            continue;
        }
        own->values[OPTION_LOADED_AT] =
            merge_by_name(arena, stored.values[OPTION_LOADED_AT], own->values[OPTION_LOADED_AT]);
        own->values[OPTION_REMOVED_AT] =
            merge_by_name(arena, stored.values[OPTION_REMOVED_AT], own->values[OPTION_REMOVED_AT]);
        if (!timed && option_given(&stored, OPTION_SCHEDULE)) {
            own->values[OPTION_SCHEDULE] = stored.values[OPTION_SCHEDULE];
            own->values[OPTION_TIMEZONE] =
                option_given(own, OPTION_TIMEZONE) ? own->values[OPTION_TIMEZONE] : stored.values[OPTION_TIMEZONE];
            timed = true;
        }
    }
    arena_release(&scratch);
}

static json_t *setting_value(const Setting *setting, Strings values)
{
    if (OPTIONS[setting->option].type == TYPE_SWITCH) {
        return json_true();
    }
    if (!OPTIONS[setting->option].repeats) {
        return json_string(values.items[values.count - 1]);
    }
    json_t *all = json_array();
    for (size_t i = 0; i < values.count; i++) {
        json_array_append_new(all, json_string(values.items[i]));
    }
    return all;
}

const char *model_settings_as_meta(Arena *arena, const Arguments *flags, const OptionId *options, size_t count)
{
    json_t *settings = json_object();
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        for (size_t k = 0; k < count; k++) {
            if (SETTINGS[i].option == options[k] && option_given(flags, options[k])) {
                json_object_set_new(settings, SETTINGS[i].key, setting_value(&SETTINGS[i], flags->values[options[k]]));
            }
        }
    }
    char *text = json_object_size(settings) ? json_dumps(settings, 0) : NULL;
    const char *meta = text ? arena_printf(arena, "meta: {batchproof: %s}", text) : NULL;
    free(text);
    json_decref(settings);
    return meta;
}
