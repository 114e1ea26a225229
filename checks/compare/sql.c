#include "checks/compare/sql.h"

#include "adapters/hash.h"
#include "checks/compare/renames.h"
#include "checks/compare/tolerance.h"

#include <inttypes.h>

enum {
    RANGE_LIMIT = 12,   /* more runs of days than this are found faster in a list */
    LISTED_LIMIT = 1000 /* more days than this are read with all between them */
};

static int side_sign(Side side)
{
    return side == SIDE_LEGACY ? 1 : -1;
}

const char *compare_title(const ComparePlan *plan, Side side)
{
    const char *given = plan->options.titles[side == SIDE_MICROBATCH];
    return given ? given : side == SIDE_MICROBATCH ? "the new table" : "the old table";
}

static const Column *compare_time(const ComparePlan *plan, Side side)
{
    return side == SIDE_MICROBATCH ? &plan->microbatch_time : &plan->legacy_time;
}

const char *compare_event(Sql sql, const ComparePlan *plan, Side side)
{
    const Column *time = compare_time(plan, side);
    return time->name ? sql_epoch(sql, sql_name(sql, time->name), time->kind) : sql_to_integer(sql, "null");
}

const char *compare_column_list(Arena *arena, const ComparePlan *plan)
{
    Strings names = {0};
    for (size_t i = 0; i < plan->shared.count; i++) {
        strings_addf(arena, &names, "c%zu", i);
    }
    return strings_join(arena, names, ", ");
}

const char *compare_key_list(Arena *arena, const ComparePlan *plan)
{
    Strings names = {0};
    for (size_t i = 0; i < plan->key.count; i++) {
        strings_addf(arena, &names, "c%zu", plan->key.items[i]);
    }
    return strings_join(arena, names, ", ");
}

const char *compare_partition_term(Sql sql, const ComparePlan *plan, size_t index)
{
    return sql_partition_term(sql, arena_printf(sql.arena, "c%zu", index), &plan->shared.items[index].common);
}

const char *compare_key_partition(Sql sql, const ComparePlan *plan)
{
    Strings terms = {0};
    for (size_t i = 0; i < plan->key.count; i++) {
        LIST_PUSH(sql.arena, &terms, compare_partition_term(sql, plan, plan->key.items[i]));
    }
    return strings_join(sql.arena, terms, ", ");
}

const char *compare_key_absent(Arena *arena, const ComparePlan *plan)
{
    Strings absent = {0};
    for (size_t i = 0; i < plan->key.count; i++) {
        strings_addf(arena, &absent, "c%zu is null", plan->key.items[i]);
    }
    return strings_join(arena, absent, " and ");
}

/* The days that a literal can name in every dialect. */
static bool is_ordinary(int64_t day)
{
    return day > instant_of(1, 1, 1, 0, 0, 0) / DAY && day < instant_of(9999, 12, 31, 0, 0, 0) / DAY;
}

bool compare_day_number(const DayCount *day, int64_t *out)
{
    Instant start = 0;
    Error unused;
    bool readable = day->day && instant_parse(day->day, &start, &unused);
    *out = day->day ? start / DAY : NULL_DAY;
    return readable;
}

bool compare_keeps_to_days(const ComparePlan *plan)
{
    size_t time = plan->options.timeless ? plan->shared.count : compare_shared_index(plan, plan->legacy_time.name);
    return time < plan->shared.count && !plan->shared.items[time].retyped &&
           !tolerance_applies(&plan->shared.items[time]);
}

const DayNumbers *compare_known_days(Arena *arena, const ComparePlan *plan, const Comparison *known)
{
    if (!known || !compare_keeps_to_days(plan)) {
        return NULL;
    }
    DayNumbers *days = ARENA_NEW(arena, DayNumbers);
    for (size_t i = 0; i < known->days.count; i++) {
        const DayCount *day = &known->days.items[i];
        int64_t number = 0;
        if (day->only_in_legacy || day->only_in_microbatch) {
            if (!compare_day_number(day, &number) && day->day) {
                return NULL;
            }
            LIST_PUSH(arena, days, number);
        }
    }
    return days;
}

static const char *day_range(Sql sql, const Column *time, int64_t first, int64_t last)
{
    const char *name = sql_name(sql, time->name);
    return arena_printf(sql.arena, "%s and %s", sql_time_compare(sql, name, time->kind, ">=", first * DAY),
                        sql_time_compare(sql, name, time->kind, "<", (last + 1) * DAY));
}

static const char *day_list(Sql sql, const Column *time, const int64_t *days, size_t count)
{
    Strings numbers = {0};
    for (size_t i = 0; i < count; i++) {
        strings_addf(sql.arena, &numbers, "%" PRId64, days[i]);
    }
    const char *epoch = sql_epoch(sql, sql_name(sql, time->name), time->kind);
    return arena_printf(sql.arena, "%s in (%s)", sql_floor_divide(sql, epoch, DAY_SECONDS),
                        strings_join(sql.arena, numbers, ", "));
}

/* NULL where it takes all rows. */
static const char *day_condition(Sql sql, const Column *time, const DayNumbers *wanted)
{
    bool nulls = wanted->count && wanted->items[0] == NULL_DAY;
    const int64_t *days = nulls ? wanted->items + 1 : wanted->items;
    size_t count = wanted->count - nulls;
    if (count && (!is_ordinary(days[0]) || !is_ordinary(days[count - 1]))) {
        return NULL;
    }
    Strings terms = {0};
    for (size_t first = 0, last = 0; last < count && terms.count <= RANGE_LIMIT; last++) {
        if (last + 1 == count || days[last + 1] != days[last] + 1) {
            LIST_PUSH(sql.arena, &terms, day_range(sql, time, days[first], days[last]));
            first = last + 1;
        }
    }
    if (terms.count > RANGE_LIMIT) {
        terms.count = 0;
        strings_addf(sql.arena, &terms, "%s%s%s", day_range(sql, time, days[0], days[count - 1]),
                     count > LISTED_LIMIT ? "" : " and ", count > LISTED_LIMIT ? "" : day_list(sql, time, days, count));
    }
    if (nulls) {
        strings_addf(sql.arena, &terms, "%s is null", sql_name(sql, time->name));
    }
    return terms.count ? strings_join(sql.arena, terms, "\n    or ") : "1 = 0";
}

const char *compare_from(Sql sql, const ComparePlan *plan, Side side, const DayNumbers *days)
{
    bool is_legacy = side != SIDE_MICROBATCH;
    const char *table = is_legacy ? plan->legacy : plan->microbatch;
    /* It may end in a comment. */
    const char *where = plan->options.where ? arena_printf(sql.arena, "%s\n  ", plan->options.where) : NULL;
    if (where && plan->renames.count) {
        table = renames_filter(sql, plan, side, where);
        where = NULL;
    }
    const char *conditions[] = {
        where,
        days ? day_condition(sql, compare_time(plan, side), days) : NULL,
        sql_every_partition(sql, is_legacy ? plan->legacy_columns : plan->microbatch_columns),
    };
    Text from = {.arena = sql.arena};
    text_addf(&from, "from %s as bp_table", table);
    const char *word = "where";
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        if (conditions[i]) {
            text_addf(&from, "\n  %s (%s)", word, conditions[i]);
            word = "and";
        }
    }
    return text_string(&from);
}

static const char *hashed_rows(Sql sql, const ComparePlan *plan, Side side, bool *hashed)
{
    Expressions values = {0};
    for (size_t i = 0; i < plan->shared.count; i++) {
        LIST_PUSH(sql.arena, &values, compare_value(sql, &plan->shared.items[i], side));
    }
    const Column *time = compare_time(plan, side);
    const char *name = time->name ? sql_name(sql, time->name) : NULL;
    const char *hash = plan->options.exact ? NULL : sql_row_hash(sql, values);
    const char *unreadable = name ? sql_time_unreadable(sql, name, time->kind) : NULL;
    *hashed = hash != NULL;
    return arena_printf(sql.arena,
                        "  select %d as bp_side, %s as bp_day, %s as bp_unreadable,\n    %s as bp_hash\n  %s",
                        side_sign(side), name ? sql_day(sql, name, time->kind) : "cast(null as date)",
                        unreadable ? arena_printf(sql.arena, "case when %s then 1 else 0 end", unreadable) : "0",
                        hash ? hash : "0", compare_from(sql, plan, side, NULL));
}

/* Even one side is read through the UNION ALL. Over a plain table PostgreSQL expects as many days as there are
 * timestamps, and so does not aggregate in parallel. */
const char *compare_survey_query(Sql sql, const ComparePlan *plan, Side side)
{
    static const Column DATE = {.name = "day", .type = "date", .kind = KIND_DATE};
    static const Column SUM = {.name = "digest", .type = "decimal(38,0)", .kind = KIND_DECIMAL};
    bool hashed = false;
    const char *legacy = hashed_rows(sql, plan, SIDE_LEGACY, &hashed);
    const char *microbatch = hashed_rows(sql, plan, SIDE_MICROBATCH, &hashed);
    const char *which = side == SIDE_BOTH ? "bp_side" : arena_printf(sql.arena, "%d", side_sign(side));
    return arena_printf(sql.arena,
                        "select %s as bp_which, %s as bp_date, %s as bp_epoch,\n"
                        "  count(*) as bp_rows, sum(bp_unreadable) as bp_unreadable_rows, %s as bp_digest\n"
                        "from (\n%s\n  union all\n%s\n) as bp_hashed\n%s",
                        which, sql_to_text(sql, "bp_day", &DATE), sql_epoch(sql, "bp_day", KIND_DATE),
                        hashed ? sql_to_text(sql, "sum(bp_hash)", &SUM) : "null", legacy, microbatch,
                        side == SIDE_BOTH ? "group by bp_side, bp_day"
                                          : arena_printf(sql.arena, "where bp_side = %s group by bp_day", which));
}

static const char *day_counts(Sql sql, const ComparePlan *plan, Side side)
{
    const Column *time = compare_time(plan, side);
    return arena_printf(sql.arena, "  select %s as event_day, count(*) as row_count\n  %s\n  group by 1",
                        sql_day(sql, sql_name(sql, time->name), time->kind), compare_from(sql, plan, side, NULL));
}

const char *compare_counts_query(Sql sql, const ComparePlan *plan)
{
    return arena_printf(
        sql.arena,
        "with bp_legacy as (\n%s\n), bp_microbatch as (\n%s\n)\n"
        "select 'legacy' as side, d.* from (select * from bp_legacy %s select * from bp_microbatch) as d\n"
        "union all\n"
        "select 'microbatch', d.* from (select * from bp_microbatch %s select * from bp_legacy) as d\n"
        "order by 2, 1",
        day_counts(sql, plan, SIDE_LEGACY), day_counts(sql, plan, SIDE_MICROBATCH), sql.dialect->except,
        sql.dialect->except);
}

static const char *side_rows(Sql sql, const ComparePlan *plan, Side side, const DifferenceRequest *request)
{
    Text query = {.arena = sql.arena};
    text_add(&query, "  select ");
    for (size_t i = 0; i < plan->shared.count; i++) {
        text_addf(&query, "%s as c%zu, ", compare_value(sql, &plan->shared.items[i], side).sql, i);
    }
    if (request->loaded[0]) {
        text_addf(&query, "\n    %s as bp_load,", request->loaded[side == SIDE_MICROBATCH]);
    }
    text_addf(&query, "\n    %s as bp_time, %d as bp_side\n  %s", compare_event(sql, plan, side), side_sign(side),
              compare_from(sql, plan, side, request->days));
    return text_string(&query);
}

/* Rows that agree on all other columns are paired across the sides in the order of their values, and the pairs
 * within every tolerance are left out. */
static const char *without_tolerated(Sql sql, const ComparePlan *plan, const char *rows)
{
    Arena *arena = sql.arena;
    Text exact = {.arena = arena};
    Strings loose = {0};
    for (size_t i = 0; i < plan->shared.count; i++) {
        if (tolerance_applies(&plan->shared.items[i])) {
            LIST_PUSH(arena, &loose, tolerance_order(sql, &plan->shared.items[i], arena_printf(arena, "c%zu", i)));
        } else {
            text_addf(&exact, "%s, ", compare_partition_term(sql, plan, i));
        }
    }
    if (!loose.count) {
        return rows;
    }
    const char *pair = arena_printf(arena, "partition by %sbp_rank", text_string(&exact));
    Text agree = {.arena = arena};
    text_addf(&agree, "count(*) over (%s) = 2", pair);
    for (size_t i = 0; i < plan->shared.count; i++) {
        if (tolerance_applies(&plan->shared.items[i])) {
            text_addf(&agree, "\n    and %s",
                      tolerance_holds(sql, &plan->shared.items[i], arena_printf(arena, "c%zu", i), pair));
        }
    }
    return arena_printf(arena,
                        "  select * from (\n  select bp_ranked.*, case when %s then 1 else 0 end as bp_close from (\n"
                        "  select bp_all.*, row_number() over (partition by %sbp_side order by %s) as bp_rank from (\n"
                        "%s\n  ) as bp_all) as bp_ranked) as bp_judged where bp_close = 0",
                        text_string(&agree), text_string(&exact), strings_join(arena, loose, ", "), rows);
}

/* A value that is not compared, as the side with the surplus has it. */
static const char *carried(Arena *arena, const char *name)
{
    return arena_printf(arena,
                        "case when sum(bp_side) > 0 then min(case when bp_side > 0 then %s end)\n"
                        "    else min(case when bp_side < 0 then %s end) end",
                        name, name);
}

const char *compare_rows_query(Sql sql, const ComparePlan *plan, const DifferenceRequest *request)
{
    Arena *arena = sql.arena;
    const char *columns = compare_column_list(arena, plan);
    const char *rows = arena_printf(arena, "%s\n  union all\n%s", side_rows(sql, plan, SIDE_LEGACY, request),
                                    side_rows(sql, plan, SIDE_MICROBATCH, request));
    Text query = {.arena = arena};
    text_addf(&query, "select %s,\n  %s as bp_event,\n  sum(bp_side) as bp_surplus", columns,
              carried(arena, "bp_time"));
    if (request->copies) {
        text_add(&query, ", count(*) as bp_copies");
    }
    if (request->loaded[0]) {
        text_addf(&query, ",\n  %s as bp_loaded", carried(arena, "bp_load"));
    }
    text_addf(&query, "\nfrom (\n%s\n) as bp_rows\ngroup by %s\nhaving sum(bp_side) <> 0",
              without_tolerated(sql, plan, rows), columns);
    return text_string(&query);
}

const char *compare_difference_query(Sql sql, const ComparePlan *plan, const Comparison *known)
{
    return compare_rows_query(sql, plan, &(DifferenceRequest){.days = compare_known_days(sql.arena, plan, known)});
}
