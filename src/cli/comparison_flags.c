#include "cli/comparison_flags.h"

#include <math.h>
#include <string.h>

enum {
    DEFAULT_SAMPLES = 10
};

/* The flag may be repeated, and each value may list several names. */
static Strings column_names(Arena *arena, Strings values)
{
    return strings_split(arena, strings_join(arena, values, ","), ',');
}

static bool read_amount(Arena *arena, const char *text, Tolerance *out)
{
    out->of_times = duration_parse_fine(text, &out->duration);
    out->relative = text_ends_with(text, "%");
    if (out->of_times) {
        return true;
    }
    if (!text_to_real(text_trim(arena, arena_strndup(arena, text, strlen(text) - out->relative)), &out->amount)) {
        return false;
    }
    out->amount /= out->relative ? 100 : 1;
    return isfinite(out->amount) && out->amount >= 0;
}

static bool read_tolerance(Arena *arena, const char *text, Tolerance *out, Error *err)
{
    const char *equals = strrchr(text, '=');
    if (!equals || equals == text || !read_amount(arena, text_trim(arena, equals + 1), out)) {
        error_set(err, ERROR_INPUT, "--tolerance %s is not a column and an amount of 0 or more", text);
        return error_hint(
            err, "Write it as in amount=0.01, amount=0.1%% or updated_at=2s. A duration is in ms, s, m, h or d.");
    }
    out->column = text_trim(arena, arena_strndup(arena, text, (size_t)(equals - text)));
    if (out->relative && out->amount >= 1) {
        error_set(err, ERROR_INPUT, "--tolerance %s would let any two values of one sign through", text);
        return error_hint(err, "Give a share below 100%%, or leave the column out with --ignore-column.");
    }
    return true;
}

static bool read_rename(Arena *arena, const char *text, Rename *out, Error *err)
{
    Strings names = strings_split(arena, text, '=');
    if (names.count != 2 || strchr(text, '=') != strrchr(text, '=')) {
        error_set(err, ERROR_INPUT, "--rename %s is not two names of a column", text);
        return error_hint(err, "Write it as in --rename amount=amount_usd, once for each column.");
    }
    *out = (Rename){names.items[0], names.items[1]};
    if (text_equal(out->legacy, out->microbatch)) {
        error_set(err, ERROR_INPUT, "--rename %s gives the same name twice", text);
        return error_hint(err, "Columns of one name are compared without it.");
    }
    return true;
}

bool comparison_flags_read(Arena *arena, const Arguments *arguments, CompareOptions *out, Error *err)
{
    *out = (CompareOptions){
        .event_time = option_text(arguments, OPTION_EVENT_TIME),
        .key = column_names(arena, arguments->values[OPTION_KEY]),
        .ignored = column_names(arena, arguments->values[OPTION_IGNORE_COLUMN]),
        .where = option_text(arguments, OPTION_WHERE),
        .samples = option_integer(arguments, OPTION_SAMPLES, DEFAULT_SAMPLES),
        .exact = option_given(arguments, OPTION_EXACT),
    };
    Strings tolerances = arguments->values[OPTION_TOLERANCE];
    for (size_t i = 0; i < tolerances.count; i++) {
        Tolerance tolerance = {0};
        if (!read_tolerance(arena, tolerances.items[i], &tolerance, err)) {
            return false;
        }
        LIST_PUSH(arena, &out->tolerances, tolerance);
    }
    Strings renames = arguments->values[OPTION_RENAME];
    for (size_t i = 0; i < renames.count; i++) {
        Rename rename = {0};
        if (!read_rename(arena, renames.items[i], &rename, err)) {
            return false;
        }
        LIST_PUSH(arena, &out->renames, rename);
    }
    return true;
}

void comparison_flags_guard_values(const Arguments *arguments, Db *db)
{
    if (option_integer(arguments, OPTION_SAMPLES, DEFAULT_SAMPLES) == 0) {
        db_withhold_values(db);
    }
}
