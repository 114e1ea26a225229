#include "checks/compare/renames.h"

#include "checks/arguments.h"
#include "checks/compare/sql.h"

static Columns columns_of(const ComparePlan *plan, Side side)
{
    return side == SIDE_MICROBATCH ? plan->microbatch_columns : plan->legacy_columns;
}

static Side other_side(Side side)
{
    return side == SIDE_MICROBATCH ? SIDE_LEGACY : SIDE_MICROBATCH;
}

static const char *name_on(const Rename *rename, Side side)
{
    return side == SIDE_MICROBATCH ? rename->microbatch : rename->legacy;
}

/* `column` is one of that side's, or NULL. */
static const Rename *rename_of(const ComparePlan *plan, Side side, const Column *column)
{
    for (size_t i = 0; column && i < plan->renames.count; i++) {
        if (text_equal(name_on(&plan->renames.items[i], side), column->name)) {
            return &plan->renames.items[i];
        }
    }
    return NULL;
}

static bool add_rename(Arena *arena, ComparePlan *plan, Rename given, Error *err)
{
    const char *flag = arena_printf(arena, "--rename %s=%s", given.legacy, given.microbatch);
    if (!columns_find(plan->legacy_columns, given.legacy) && columns_find(plan->microbatch_columns, given.legacy) &&
        columns_find(plan->legacy_columns, given.microbatch)) {
        error_set(err, ERROR_INPUT, "%s: the old table has no column %s", flag, given.legacy);
        return error_hint(err, "The first table's name comes first: --rename %s=%s.", given.microbatch, given.legacy);
    }
    Column found[2];
    for (Side side = SIDE_LEGACY; side <= SIDE_MICROBATCH; side++) {
        size_t at = side == SIDE_MICROBATCH;
        if (!argument_column(arena, columns_of(plan, side), "column", name_on(&given, side), compare_title(plan, side),
                             &found[at], err)) {
            return error_wrap(err, "%s", flag);
        }
    }
    const Rename *from = rename_of(plan, SIDE_LEGACY, &found[0]);
    const Rename *to = rename_of(plan, SIDE_MICROBATCH, &found[1]);
    if (from != to) {
        const Rename *earlier = from ? from : to;
        error_set(err, ERROR_INPUT, "%s: the column %s is in --rename %s=%s already", flag, found[!from].name,
                  earlier->legacy, earlier->microbatch);
        return error_hint(err, "Give each column one partner.");
    }
    if (!from) {
        LIST_PUSH(arena, &plan->renames, (Rename){found[0].name, found[1].name});
    }
    return true;
}

bool renames_plan(Arena *arena, ComparePlan *plan, Error *err)
{
    for (size_t i = 0; i < plan->options.renames.count; i++) {
        if (!add_rename(arena, plan, plan->options.renames.items[i], err)) {
            return false;
        }
    }
    return true;
}

const Column *renames_partner(const ComparePlan *plan, Side side, const Column *column)
{
    Side other = other_side(side);
    const Rename *rename = rename_of(plan, side, column);
    if (rename) {
        return columns_find(columns_of(plan, other), name_on(rename, other));
    }
    const Column *namesake = compare_partner(column, columns_of(plan, side), columns_of(plan, other));
    return rename_of(plan, other, namesake) ? NULL : namesake;
}

const Column *renames_find(const ComparePlan *plan, Side side, const char *name)
{
    const Column *legacy = columns_find(plan->legacy_columns, name);
    const Column *microbatch = columns_find(plan->microbatch_columns, name);
    if (!rename_of(plan, SIDE_LEGACY, legacy) && !rename_of(plan, SIDE_MICROBATCH, microbatch)) {
        return side == SIDE_MICROBATCH ? microbatch : legacy;
    }
    if (legacy) {
        return side == SIDE_MICROBATCH ? renames_partner(plan, SIDE_LEGACY, legacy) : legacy;
    }
    return side == SIDE_MICROBATCH ? microbatch : renames_partner(plan, SIDE_MICROBATCH, microbatch);
}

bool renames_find_both(const ComparePlan *plan, const char *name)
{
    return renames_find(plan, SIDE_LEGACY, name) && renames_find(plan, SIDE_MICROBATCH, name);
}

bool renames_require(Arena *arena, const ComparePlan *plan, const char *flag, const char *name, Column out[2],
                     Error *err)
{
    for (Side side = SIDE_LEGACY; side <= SIDE_MICROBATCH; side++) {
        size_t at = side == SIDE_MICROBATCH;
        const Column *column = renames_find(plan, side, name);
        if (!argument_column(arena, columns_of(plan, side), flag, column ? column->name : name,
                             compare_title(plan, side), &out[at], err)) {
            return false;
        }
        if (!column) {
            error_set(err, ERROR_INPUT, "%s %s: --rename leaves the old table's %s without a partner", flag, name,
                      name);
            return error_hint(err, "Name a column by what the old table calls it.");
        }
    }
    return true;
}

bool renames_require_time(Arena *arena, const ComparePlan *plan, const char *flag, const char *name, Column out[2],
                          Error *err)
{
    return renames_require(arena, plan, flag, name, out, err) &&
           argument_time_column(arena, plan->legacy_columns, flag, out[0].name, compare_title(plan, SIDE_LEGACY),
                                &out[0], err) &&
           argument_time_column(arena, plan->microbatch_columns, flag, out[1].name,
                                compare_title(plan, SIDE_MICROBATCH), &out[1], err);
}

/* The engine resolves the names, so the condition is not rewritten: the columns take the names that it knows them by,
 * and get their own back afterwards. */
const char *renames_filter(Sql sql, const ComparePlan *plan, Side side, const char *condition)
{
    Arena *arena = sql.arena;
    Columns columns = columns_of(plan, side);
    Strings there = {0};
    Strings back = {0};
    for (size_t i = 0; i < columns.count; i++) {
        const Column *column = &columns.items[i];
        const Rename *rename = rename_of(plan, side, column);
        const char *own = sql_name(sql, column->name);
        const char *known = rename ? sql_name(sql, rename->legacy) : own;
        if (!rename && rename_of(plan, SIDE_LEGACY, columns_find(plan->legacy_columns, column->name))) {
            known = arena_printf(arena, "bp_displaced%zu", i);
        }
        strings_addf(arena, &there, "bp_own.%s as %s", own, known);
        strings_addf(arena, &back, "bp_table.%s as %s", known, own);
        if (rename && !columns_find(plan->legacy_columns, rename->microbatch)) {
            strings_addf(arena, &there, "bp_own.%s as %s", own, sql_name(sql, rename->microbatch));
        }
    }
    return arena_printf(arena, "(select %s\n  from (select %s from %s as bp_own) as bp_table\n  where (%s))",
                        strings_join(arena, back, ", "), strings_join(arena, there, ", "),
                        side == SIDE_MICROBATCH ? plan->microbatch : plan->legacy, condition);
}
