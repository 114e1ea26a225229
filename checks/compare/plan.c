/* Which columns two tables share, and in what type each is compared. */
#include "checks/arguments.h"
#include "checks/compare/renames.h"
#include "checks/compare/sql.h"
#include "checks/compare/tolerance.h"

#include <string.h>

static const Column TEXT_COLUMN = {.type = "text", .kind = KIND_TEXT};

/* All that a declared type means to SQLite, by the rules of its "Datatypes" page. */
static char affinity(const char *type)
{
    if (strcasestr(type, "int")) {
        return 'i';
    }
    if (strcasestr(type, "char") || strcasestr(type, "clob") || strcasestr(type, "text")) {
        return 't';
    }
    if (strcasestr(type, "real") || strcasestr(type, "floa") || strcasestr(type, "doub")) {
        return 'r';
    }
    return 0; /* NUMERIC and BLOB hold values of any type */
}

static bool types_differ(const Column *a, const Column *b)
{
    if (a->kind == KIND_UNTYPED) {
        return affinity(a->type) && affinity(b->type) && affinity(a->type) != affinity(b->type);
    }
    return a->kind != b->kind || !text_equal(a->type, b->type);
}

/* Kinds of number, and kinds of time, are declared from the narrowest to the widest. */
static Column common_type(const Column *a, const Column *b)
{
    if ((kind_is_number(a->kind) && kind_is_number(b->kind)) || (kind_is_time(a->kind) && kind_is_time(b->kind))) {
        return a->kind >= b->kind ? *a : *b;
    }
    return a->kind == b->kind && !(a->kind == KIND_OTHER && types_differ(a, b)) ? *a : TEXT_COLUMN;
}

Expression compare_value(Sql sql, const SharedColumn *column, Side side)
{
    const Column *own = side == SIDE_MICROBATCH ? &column->microbatch : &column->legacy;
    const Column *common = &column->common;
    const char *value = sql_name(sql, own->name);
    if (common->kind == KIND_FLOAT && column->retyped) {
        value = sql_to_float(sql, value);
    } else if (common->kind == KIND_TEXT && own->kind != KIND_TEXT) {
        value = sql_to_text(sql, value, own);
    } else if (kind_is_time(common->kind) && own->kind != common->kind) {
        value = arena_printf(sql.arena, "cast(%s as %s)", value, common->type);
    }
    return (Expression){sql_comparable(sql, value, common), sql_comparable_column(sql, common)};
}

const Column *compare_partner(const Column *column, Columns own, Columns others)
{
    const Column *partner = columns_find(others, column->name);
    return partner && columns_find(own, partner->name) == column ? partner : NULL;
}

/* After a rename, a name can mean both a shared column and one that only microbatch has. Less is left out with that. */
static bool names_lone_column(const ComparePlan *plan, const char *name)
{
    const Column *column = columns_find(plan->microbatch_columns, name);
    return plan->renames.count && column && !renames_partner(plan, SIDE_MICROBATCH, column);
}

bool compare_ignores(const ComparePlan *plan, const Column *column, Columns own)
{
    bool is_legacy = own.items == plan->legacy_columns.items;
    for (size_t i = 0; i < plan->options.ignored.count; i++) {
        const char *name = plan->options.ignored.items[i];
        const Column *meant = names_lone_column(plan, name)
                                  ? columns_find(plan->microbatch_columns, name)
                                  : renames_find(plan, is_legacy ? SIDE_LEGACY : SIDE_MICROBATCH, name);
        if (meant == column) {
            return true;
        }
    }
    return false;
}

size_t compare_shared_index(const ComparePlan *plan, const char *name)
{
    const Column *column = renames_find(plan, SIDE_LEGACY, name);
    size_t index = 0;
    while (index < plan->shared.count && !(column && text_equal(plan->shared.items[index].legacy.name, column->name))) {
        index++;
    }
    return index;
}

static bool find_in_both(Arena *arena, const ComparePlan *plan, const char *flag, const char *name, Error *err)
{
    Column found[2];
    return renames_require(arena, plan, flag, name, found, err);
}

static bool plan_columns(Arena *arena, ComparePlan *plan, Error *err)
{
    for (size_t i = 0; i < plan->options.ignored.count; i++) {
        const char *name = plan->options.ignored.items[i];
        Column found;
        if (!columns_find(plan->microbatch_columns, name) &&
            !argument_column(arena, plan->legacy_columns, "--ignore-column", name, compare_title(plan, SIDE_LEGACY),
                             &found, err)) {
            return false;
        }
    }
    for (size_t i = 0; i < plan->legacy_columns.count; i++) {
        const Column *legacy = &plan->legacy_columns.items[i];
        const Column *microbatch = renames_partner(plan, SIDE_LEGACY, legacy);
        if (microbatch && !compare_ignores(plan, legacy, plan->legacy_columns)) {
            SharedColumn column = {*legacy, *microbatch, common_type(legacy, microbatch),
                                   .retyped = types_differ(legacy, microbatch)};
            column.common.name = legacy->name;
            LIST_PUSH(arena, &plan->shared, column);
        }
    }
    if (!plan->shared.count) {
        return error_set(err, ERROR_INPUT,
                         "there is no column to compare: each one is ignored, or is in only one table");
    }
    return true;
}

/* A key with an ignored column pairs nothing. */
static bool plan_key(Arena *arena, ComparePlan *plan, Error *err)
{
    bool usable = true;
    for (size_t i = 0; i < plan->options.key.count; i++) {
        const char *name = plan->options.key.items[i];
        if (!find_in_both(arena, plan, "--key", name, err)) {
            return false;
        }
        size_t index = compare_shared_index(plan, name);
        usable = usable && index < plan->shared.count;
        LIST_PUSH(arena, &plan->key, index);
    }
    plan->key.count = usable ? plan->key.count : 0;
    return true;
}

static bool plan_tolerance(Arena *arena, ComparePlan *plan, const Tolerance *tolerance, Error *err)
{
    if (!find_in_both(arena, plan, "--tolerance", tolerance->column, err)) {
        return false;
    }
    size_t index = compare_shared_index(plan, tolerance->column);
    if (index == plan->shared.count) {
        return true;
    }
    SharedColumn *column = &plan->shared.items[index];
    return tolerance_set(column, tolerance, text_equal(column->legacy.name, plan->legacy_time.name), err);
}

static bool plan_condition(Arena *arena, Db *db, const ComparePlan *plan, Error *err)
{
    Sql sql = db_sql(db, arena);
    if (!argument_condition(sql, plan->options.where, err)) {
        return false;
    }
    for (Side side = SIDE_LEGACY; side <= SIDE_MICROBATCH; side++) {
        Rows none;
        const char *probe = arena_printf(arena, "select 1 as one %s limit 0", compare_from(sql, plan, side, NULL));
        if (!db_query_read_only(db, arena, probe, &none, err)) {
            return error_wrap(err, "--where on %s", compare_title(plan, side));
        }
    }
    return true;
}

static bool plan_time(Arena *arena, ComparePlan *plan, Error *err)
{
    const char *name = plan->options.event_time;
    if (!name) {
        error_set(err, ERROR_INPUT, "the event time is not known");
        return error_hint(err, "Name its column with --event-time.");
    }
    Column found[2];
    if (!renames_require_time(arena, plan, "event time", name, found, err)) {
        return false;
    }
    plan->legacy_time = found[0];
    plan->microbatch_time = found[1];
    return true;
}

bool compare_plan_described(Arena *arena, Db *db, ComparePlan *plan, Error *err)
{
    const CompareOptions *options = &plan->options;
    if (!renames_plan(arena, plan, err) || (!options->timeless && !plan_time(arena, plan, err)) ||
        !plan_columns(arena, plan, err) || !plan_key(arena, plan, err)) {
        return false;
    }
    for (size_t i = 0; i < options->tolerances.count; i++) {
        if (!plan_tolerance(arena, plan, &options->tolerances.items[i], err)) {
            return false;
        }
    }
    return !options->where || plan_condition(arena, db, plan, err);
}

bool compare_plan(Arena *arena, Db *db, const char *legacy, const char *microbatch, const CompareOptions *options,
                  ComparePlan *out, Error *err)
{
    *out = (ComparePlan){.options = *options, .legacy = legacy, .microbatch = microbatch};
    return db_columns(db, arena, legacy, &out->legacy_columns, err) &&
           db_columns(db, arena, microbatch, &out->microbatch_columns, err) &&
           compare_plan_described(arena, db, out, err);
}
