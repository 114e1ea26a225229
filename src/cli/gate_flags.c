#include "cli/gate_flags.h"

#include "base/json.h"

#include <string.h>

bool gate_read_allowances(Arena *arena, const Arguments *arguments, Gate *gate, Error *err)
{
    const char *codes = strings_join(arena, arguments->values[OPTION_ACCEPT], ",");
    gate->accepted_codes = strings_split(arena, text_lower(arena, codes), ',');
    gate->max_diff = option_text(arguments, OPTION_MAX_DIFF);
    if (!gate->max_diff) {
        return true;
    }
    gate->max_is_percent = text_ends_with(gate->max_diff, "%");
    const char *amount =
        text_trim(arena, arena_strndup(arena, gate->max_diff, strlen(gate->max_diff) - gate->max_is_percent));
    int64_t rows = 0;
    if (!text_to_real(amount, &gate->max_amount) || !(gate->max_amount >= 0) ||
        (gate->max_is_percent ? gate->max_amount > 100 : !text_to_integer(amount, &rows))) {
        error_set(err, ERROR_INPUT, "--max-diff %s is neither a count of rows nor a share from 0%% to 100%%",
                  gate->max_diff);
        return error_hint(err, "Write it as in --max-diff 20 or --max-diff 0.5%%.");
    }
    return true;
}

/* Reports are kept for years. Any version up to this one's is read, and a key that it lacks is no error. */
static bool read_baseline(Arena *arena, const char *path, const json_t **out, Error *err)
{
    json_t *report = NULL;
    if (!json_read(arena, path, &report, err)) {
        return error_hint(err, "A baseline is a report that --json wrote.");
    }
    json_int_t version = json_integer_value(json_object_get(report, "schema_version"));
    *out = json_object_get(report, "models");
    if (version < 1 || !json_is_array(*out)) {
        error_set(err, ERROR_INPUT, "%s is not a batchproof report", path);
        return error_hint(err, "A baseline is a report that --json wrote.");
    }
    if (version > REPORT_SCHEMA_VERSION) {
        error_set(err, ERROR_INPUT, "%s has schema_version %" JSON_INTEGER_FORMAT ", from a later batchproof", path,
                  version);
        return error_hint(err, "Upgrade batchproof, or write the baseline again with this version.");
    }
    return true;
}

bool gate_read(Arena *arena, const Arguments *arguments, Gate *out, Error *err)
{
    *out = (Gate){.baseline_path = option_text(arguments, OPTION_BASELINE)};
    return gate_read_allowances(arena, arguments, out, err) &&
           (!out->baseline_path || read_baseline(arena, out->baseline_path, &out->baseline, err));
}
