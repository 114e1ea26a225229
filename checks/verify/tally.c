#include "checks/verify/tally.h"

#include "checks/verify/losses.h"

/* The statement groups by those before FIELD_FIRST_LOAD. */
typedef enum {
    FIELD_UNIT,
    FIELD_EXTRA,
    FIELD_EXACT_COPY,
    FIELD_KEY_HELD,
    FIELD_KEY_GIVEN,
    FIELD_UNIT_EMPTY,
    FIELD_AT_END,
    FIELD_EXPIRED,
    FIELD_LOADED_LATER,
    FIELD_NULL_KEY,
    FIELD_SHRINKS,
    FIELD_LOWERED,
    FIELD_EMPTIED,
    FIELD_REGROUPED,
    FIELD_FIRST_LOAD,
    FIELD_LAST_LOAD,
    FIELD_PAIRED,
    FIELD_UNPAIRED,
} Field;

typedef struct {
    Sql sql;
    const TallyRequest *request;
    const ComparePlan *plan;
    const char *loaded[2];
    bool thorough; /* it also reads the whole rebuild, to tell what it has of the rows that seem gone */
} Counter;

static const char *flag(Arena *arena, const char *condition)
{
    return arena_printf(arena, "case when %s then 1 else 0 end", condition);
}

static const char *unit_of(const Counter *counter, const char *epoch)
{
    return sql_floor_divide(counter->sql, epoch, period_unit(counter->request->period) / SECOND);
}

/* Each row's time and load time, and its key as k0, k1 and so on. */
static const char *side_rows(const Counter *counter, Side side, const DayNumbers *days)
{
    const ComparePlan *plan = counter->plan;
    Text query = {.arena = counter->sql.arena};
    text_add(&query, "select ");
    for (size_t i = 0; i < plan->key.count; i++) {
        text_addf(&query, "%s as k%zu, ",
                  compare_value(counter->sql, &plan->shared.items[plan->key.items[i]], side).sql, i);
    }
    const char *load = counter->loaded[side == SIDE_MICROBATCH];
    text_addf(&query, "%s as bp_time, %s as bp_load %s", compare_event(counter->sql, plan, side),
              load ? load : sql_to_integer(counter->sql, "null"), compare_from(counter->sql, plan, side, days));
    return text_string(&query);
}

/* Joins each differing row to how often `rows` has its key, as bp_NAME_count. */
static const char *key_counts(const Counter *counter, const char *rows, const char *name, bool nulls_match)
{
    Arena *arena = counter->sql.arena;
    Strings keys = {0};
    Strings equal = {0};
    nulls_match &= counter->plan->key.count > 1; /* a key that is NULL throughout is none */
    for (size_t i = 0; i < counter->plan->key.count; i++) {
        const char *own = arena_printf(arena, "bp_%s_keys.k%zu", name, i);
        const char *other = arena_printf(arena, "c%zu", counter->plan->key.items[i]);
        strings_addf(arena, &keys, "k%zu", i);
        LIST_PUSH(arena, &equal,
                  nulls_match ? sql_same_in_join(counter->sql, own, other)
                              : arena_printf(arena, "%s = %s", own, other));
    }
    const char *list = strings_join(arena, keys, ", ");
    return arena_printf(arena,
                        "left join (select %s, count(*) as bp_%s_count, max(count(*)) over () as bp_%s_most from %s\n"
                        "  where %s is not null group by %s) as bp_%s_keys on %s\n",
                        list, name, name, rows,
                        strings_join(arena, keys, nulls_match ? " is not null or " : " is not null and "), list, name,
                        strings_join(arena, equal, " and "));
}

/* bp_left is how many copies the other side has no counterpart for, where that is above 0. Exact copies go unpaired
 * first. Rows with neither a key nor a time have no counterpart. */
static const char *paired_rows(const Counter *counter)
{
    Arena *arena = counter->sql.arena;
    const ComparePlan *plan = counter->plan;
    if (!plan->key.count && plan->options.timeless) {
        return "select bp_difference.*, abs(bp_surplus) as bp_left, 0 as bp_shrinks, 0 as bp_lowered, 0 as bp_emptied, "
               "0 as "
               "bp_regrouped from bp_difference";
    }
    const char *pairing = plan->key.count
                              ? arena_printf(arena, "%s, case when %s then bp_event end",
                                             compare_key_partition(counter->sql, plan), compare_key_absent(arena, plan))
                              : "bp_event";
    Losses losses = {counter->sql, plan, counter->request->totals};
    return arena_printf(
        arena,
        "select bp_difference.*, case when bp_surplus > 0 then 1 else -1 end * sum(bp_surplus) over "
        "(partition by %s) + abs(bp_surplus)\n  - sum(abs(bp_surplus)) over (partition by %s, bp_surplus > 0 order by "
        "abs(bp_surplus) - bp_copies, bp_event\n    rows between unbounded preceding and current row) as bp_left,\n"
        "  %s as bp_shrinks,\n  %s as bp_lowered,\n  %s as bp_emptied,\n  %s as bp_regrouped\nfrom bp_difference",
        pairing, pairing, flag(arena, loss_shrinks(&losses, pairing)), flag(arena, loss_lowers(&losses, pairing)),
        flag(arena, loss_empties(&losses, pairing)), flag(arena, loss_is_none(&losses, unit_of(counter, "bp_event"))));
}

static const char *joins(const Counter *counter)
{
    Text text = {.arena = counter->sql.arena};
    Text null_key = {.arena = text.arena};
    text_add(&null_key, "1 = 0");
    for (size_t i = 0; i < counter->plan->key.count; i++) {
        text_addf(&null_key, " or k%zu is null", i);
    }
    text_addf(&text,
              "left join (select %s as bp_held_unit, max(bp_time) as bp_newest, max(bp_load) as bp_newest_load,\n  "
              "max(%s) as "
              "bp_null_key from bp_held group by 1) as bp_units on bp_held_unit = %s\n",
              unit_of(counter, "bp_time"), flag(text.arena, text_string(&null_key)), unit_of(counter, "bp_event"));
    if (counter->plan->key.count && counter->request->merges) {
        text_add(&text, key_counts(counter, "bp_held", "held", false));
    }
    if (counter->thorough && counter->plan->key.count) {
        text_add(&text, key_counts(counter, "bp_given", "given", true));
    }
    if (counter->thorough) {
        text_add(&text, "cross join (select min(bp_time) as bp_oldest from bp_given) as bp_start\n");
    }
    return text_string(&text);
}

static const char *tally_query(const Counter *counter)
{
    Arena *arena = counter->sql.arena;
    const TallyRequest *request = counter->request;
    bool keyed = counter->plan->key.count > 0;
    const char *loaded = counter->loaded[0] ? "bp_loaded" : sql_to_integer(counter->sql, "null");
    const char *unpaired =
        "case when bp_left > abs(bp_surplus) then abs(bp_surplus) when bp_left > 0 then bp_left else 0 end";
    const char *fields[] = {
        [FIELD_UNIT] = unit_of(counter, "bp_event"),
        [FIELD_EXTRA] = flag(arena, "bp_surplus > 0"),
        [FIELD_EXACT_COPY] = flag(arena, "bp_copies > abs(bp_surplus)"),
        [FIELD_KEY_HELD] = keyed && request->merges ? flag(arena, "bp_held_count > 0") : "0",
        /* A key that the rebuild repeats anywhere names groups of rows, and so tells of no copy. */
        [FIELD_KEY_GIVEN] = keyed && counter->thorough ? flag(arena, "bp_given_most = 1") : "0",
        [FIELD_UNIT_EMPTY] = flag(arena, "bp_newest is null"),
        [FIELD_AT_END] = flag(arena, "bp_newest is null or bp_event > bp_newest"),
        [FIELD_EXPIRED] = counter->thorough ? flag(arena, "bp_oldest is null or bp_event < bp_oldest") : "0",
        [FIELD_LOADED_LATER] = flag(arena, arena_printf(arena, "%s > bp_newest_load", loaded)),
        [FIELD_NULL_KEY] = flag(arena, "bp_null_key = 1"),
        [FIELD_SHRINKS] = "bp_shrinks",
        [FIELD_LOWERED] = "bp_lowered",
        [FIELD_EMPTIED] = "bp_emptied",
        [FIELD_REGROUPED] = "bp_regrouped",
    };
    Strings named = {0};
    Strings groups = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        strings_addf(arena, &named, "%s as f%zu", fields[i], i);
        strings_addf(arena, &groups, "f%zu", i);
    }
    DifferenceRequest difference = {request->days, true, {counter->loaded[0], counter->loaded[1]}};
    const char *list = strings_join(arena, groups, ", ");
    return arena_printf(
        arena,
        "with bp_difference as (\n%s\n), bp_held as (\n%s\n)%s\n"
        "select %s, min(bp_came), max(bp_came), sum(bp_all - bp_unpaired), sum(bp_unpaired)\nfrom (\nselect %s,\n"
        "  %s as bp_came, abs(bp_surplus) as bp_all, %s as bp_unpaired\nfrom (%s) as bp_paired\n%s) as bp_lapses\n"
        "group by %s order by %s",
        compare_rows_query(counter->sql, counter->plan, &difference), side_rows(counter, SIDE_LEGACY, request->days),
        counter->thorough ? arena_printf(arena, ", bp_given as (\n%s\n)", side_rows(counter, SIDE_MICROBATCH, NULL))
                          : "",
        list, strings_join(arena, named, ",\n  "), loaded, unpaired, paired_rows(counter), joins(counter), list, list);
}

static bool is_ordinary(int64_t seconds)
{
    return seconds > instant_of(1, 1, 2, 0, 0, 0) / SECOND && seconds < instant_of(9999, 12, 31, 0, 0, 0) / SECOND;
}

static int64_t lateness(const Counter *counter, const Rows *rows, size_t row, Field field, Instant start)
{
    Period period = counter->request->period;
    int64_t load = rows_integer(rows, row, field);
    int64_t late = rows_text(rows, row, field) && is_ordinary(load)
                       ? period_number(period, load * SECOND) - period_number(period, start)
                       : 0;
    return late > 0 ? late : 0;
}

static Lapse read_lapse(const Counter *counter, const Rows *rows, size_t row)
{
    int64_t unit = period_unit(counter->request->period);
    int64_t number = rows_integer(rows, row, FIELD_UNIT);
    Lapse lapse = {.window = ALL_TIME, .extra = rows_integer(rows, row, FIELD_EXTRA)};
    if (lapse.extra) {
        bool repeats = rows_integer(rows, row, FIELD_EXACT_COPY) || rows_integer(rows, row, FIELD_KEY_GIVEN);
        lapse.kind = repeats ? LAPSE_COPY : LAPSE_GONE;
    } else {
        lapse.kind = rows_integer(rows, row, FIELD_KEY_HELD) ? LAPSE_REPEATED : LAPSE_MISSING;
    }
    if (rows_text(rows, row, FIELD_UNIT) && is_ordinary(number * (unit / SECOND))) {
        lapse.window = (Window){number * unit, (number + 1) * unit};
        lapse.in_empty_period = rows_integer(rows, row, FIELD_UNIT_EMPTY);
        lapse.at_end = rows_integer(rows, row, FIELD_AT_END);
        lapse.expired = rows_integer(rows, row, FIELD_EXPIRED);
        lapse.beside_null_key = rows_integer(rows, row, FIELD_NULL_KEY);
        lapse.loaded_later = rows_integer(rows, row, FIELD_LOADED_LATER);
        lapse.least_late = lateness(counter, rows, row, FIELD_FIRST_LOAD, lapse.window.start);
        lapse.most_late = lateness(counter, rows, row, FIELD_LAST_LOAD, lapse.window.start);
    }
    return lapse;
}

static bool count(const Counter *counter, Db *db, Lapses *out, Error *err)
{
    Arena *arena = counter->sql.arena;
    Rows rows;
    *out = (Lapses){0};
    if (!db_query_read_only(db, arena, tally_query(counter), &rows, err)) {
        return false;
    }
    for (size_t row = 0; row < rows.count; row++) {
        Lapse lapse = read_lapse(counter, &rows, row);
        Lapse changed = lapse;
        changed.kind = LAPSE_CHANGED;
        changed.expired = false;
        changed.rows = rows_integer(&rows, row, FIELD_PAIRED);
        lapse.rows = rows_integer(&rows, row, FIELD_UNPAIRED);
        if (!rows_integer(&rows, row, FIELD_REGROUPED)) {
            changed.shrinks = rows_integer(&rows, row, FIELD_SHRINKS);
            changed.is_lowered = rows_integer(&rows, row, FIELD_LOWERED);
            changed.is_history = rows_integer(&rows, row, FIELD_EMPTIED);
        } else if (lapse.kind == LAPSE_GONE || lapse.kind == LAPSE_MISSING) {
            changed.rows += lapse.rows;
            lapse.rows = 0;
        }
        lapse.is_history = lapse.kind == LAPSE_GONE;
        lapse.expired &= lapse.is_history;
        if (lapse.rows) {
            LIST_PUSH(arena, out, lapse);
        }
        if (changed.rows) {
            LIST_PUSH(arena, out, changed);
        }
    }
    return true;
}

bool tally_lapses(Arena *arena, Db *db, const TallyRequest *request, Lapses *out, Error *err)
{
    Counter counter = {db_sql(db, arena), request, request->plan, {0}, false};
    const Column *loads[] = {
        request->loaded_at ? columns_find(request->plan->legacy_columns, request->loaded_at) : NULL,
        request->loaded_at ? columns_find(request->plan->microbatch_columns, request->loaded_at) : NULL};
    for (size_t i = 0; loads[0] && loads[1] && i < COUNT_OF(loads); i++) {
        counter.loaded[i] = sql_epoch(counter.sql, sql_name(counter.sql, loads[i]->name), loads[i]->kind);
    }
    if (!count(&counter, db, out, err)) {
        return false;
    }
    for (size_t i = 0; i < out->count; i++) {
        counter.thorough |= out->items[i].kind == LAPSE_GONE;
    }
    return !counter.thorough || count(&counter, db, out, err);
}
