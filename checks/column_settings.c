#include "checks/column_settings.h"

#include "checks/compare/renames.h"

CompareOptions column_settings_within(Arena *arena, CompareOptions given, Columns columns)
{
    CompareOptions options = given;
    options.ignored = (Strings){0};
    options.tolerances.count = options.tolerances.capacity = 0;
    options.tolerances.items = NULL;
    for (size_t i = 0; i < given.ignored.count; i++) {
        if (columns_find(columns, given.ignored.items[i])) {
            LIST_PUSH(arena, &options.ignored, given.ignored.items[i]);
        }
    }
    for (size_t i = 0; i < given.tolerances.count; i++) {
        if (columns_find(columns, given.tolerances.items[i].column)) {
            LIST_PUSH(arena, &options.tolerances, given.tolerances.items[i]);
        }
    }
    return options;
}

/* Whether another rename takes one of its names over, as in a swap. */
static bool is_in_chain(Renames all, Rename rename)
{
    for (size_t i = 0; i < all.count; i++) {
        if (text_equal_folded(all.items[i].legacy, rename.microbatch) ||
            text_equal_folded(all.items[i].microbatch, rename.legacy)) {
            return true;
        }
    }
    return false;
}

/* Where both tables have both names, nothing was renamed. */
static Renames renames_within(Arena *arena, Renames given, Columns legacy, Columns microbatch)
{
    Renames renames = {0};
    for (size_t i = 0; i < given.count; i++) {
        Rename rename = given.items[i];
        bool both_stay = columns_find(legacy, rename.microbatch) && columns_find(microbatch, rename.legacy);
        if (columns_find(legacy, rename.legacy) && columns_find(microbatch, rename.microbatch) &&
            (!both_stay || is_in_chain(given, rename))) {
            LIST_PUSH(arena, &renames, rename);
        }
    }
    return renames;
}

bool column_settings_for_pair(Arena *arena, CompareOptions given, Columns legacy, Columns microbatch, ComparePlan *out,
                              Error *err)
{
    *out = (ComparePlan){.legacy_columns = legacy, .microbatch_columns = microbatch};
    CompareOptions *options = &out->options;
    *options = column_settings_within(arena, given, (Columns){0});
    options->renames = renames_within(arena, given.renames, legacy, microbatch);
    if (!renames_plan(arena, out, err)) {
        return false;
    }
    for (size_t i = 0; i < given.ignored.count; i++) {
        if (columns_find(legacy, given.ignored.items[i]) || columns_find(microbatch, given.ignored.items[i])) {
            LIST_PUSH(arena, &options->ignored, given.ignored.items[i]);
        }
    }
    for (size_t i = 0; i < given.tolerances.count; i++) {
        if (renames_find_both(out, given.tolerances.items[i].column)) {
            LIST_PUSH(arena, &options->tolerances, given.tolerances.items[i]);
        }
    }
    for (size_t i = 0; i < given.key.count; i++) {
        options->key = renames_find_both(out, given.key.items[i]) ? options->key : (Strings){0};
    }
    options->event_time = renames_find_both(out, given.event_time) ? given.event_time : NULL;
    return true;
}

Strings column_settings_flags(Arena *arena, const CompareOptions *options)
{
    Strings flags = {0};
    for (size_t i = 0; i < options->renames.count; i++) {
        strings_addf(arena, &flags, "--rename %s=%s", options->renames.items[i].legacy,
                     options->renames.items[i].microbatch);
    }
    for (size_t i = 0; i < options->ignored.count; i++) {
        strings_addf(arena, &flags, "--ignore-column %s", options->ignored.items[i]);
    }
    for (size_t i = 0; i < options->tolerances.count; i++) {
        strings_addf(arena, &flags, "--tolerance %s", options->tolerances.items[i].column);
    }
    if (options->key.count) {
        strings_addf(arena, &flags, "--key %s", strings_join(arena, options->key, ","));
    }
    if (options->event_time) {
        strings_addf(arena, &flags, "--event-time %s", options->event_time);
    }
    return flags;
}
