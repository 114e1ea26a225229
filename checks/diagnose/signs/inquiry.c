#include "checks/diagnose/signs/inquiry.h"

#include "checks/compare/renames.h"

enum {
    CALENDAR_LIMIT = 600, /* months or years that a CASE spells out; those beyond join the first and the last */
    CALENDAR_MARGIN = 24
};

static const char *differing_rows(const Inquiry *inquiry)
{
    Arena *arena = inquiry->arena;
    const ComparePlan *plan = inquiry->plan;
    DifferenceRequest request = {inquiry->differing, true, {inquiry->loaded[0], inquiry->loaded[1]}};
    const char *updated = "0";
    if (plan->key.count) {
        const char *key = compare_key_partition(inquiry->sql, plan);
        updated = arena_printf(arena,
                               "case when not (%s) and min(bp_surplus) over (partition by %s) < 0\n"
                               "  and max(bp_surplus) over (partition by %s) > 0 then 1 else 0 end",
                               compare_key_absent(arena, plan), key, key);
    }
    return arena_printf(arena, "select bp_found.*, %s as bp_period, %s as bp_updated from (\n%s\n) as bp_found",
                        inquiry_period(inquiry, "bp_event"), updated, compare_rows_query(inquiry->sql, plan, &request));
}

static DayNumbers held_hours(const Inquiry *inquiry)
{
    Lab *lab = inquiry->lab;
    Rows rows = lab_query(
        lab, lab_text(lab,
                      "select distinct %s from (select %s as bp_event %s) as bp_rows where abs(bp_event) < %" PRId64
                      " order by 1",
                      inquiry_period(inquiry, "bp_event"), compare_event(lab->sql, inquiry->plan, SIDE_MICROBATCH),
                      compare_from(lab->sql, inquiry->plan, SIDE_MICROBATCH, NULL), SQL_EPOCH_INFINITY));
    DayNumbers held = {0};
    for (size_t row = 0; row < rows.count; row++) {
        LIST_PUSH(lab->arena, &held, rows_integer(&rows, row, 0));
    }
    return held;
}

static DayNumbers held_periods(const Inquiry *inquiry)
{
    DayNumbers held = {0};
    for (size_t i = 0; i < inquiry->days.count; i++) {
        const KnownDay *day = &inquiry->days.items[i];
        int64_t number = period_number(inquiry->options.period, day->number * DAY);
        if (day->count->microbatch && (!held.count || held.items[held.count - 1] != number)) {
            LIST_PUSH(inquiry->arena, &held, number);
        }
    }
    return held;
}

const Inquiry *inquiry_open(Diagnosis *diagnosis, const TableSearch *search)
{
    Lab *lab = diagnosis->lab;
    const ComparePlan *plan = diagnosis->ledger.plan;
    const Comparison *comparison = diagnosis->model->comparison;
    Inquiry *inquiry = ARENA_NEW(lab->arena, Inquiry);
    *inquiry =
        (Inquiry){lab,  &diagnosis->ledger, lab->arena, lab->sql,
                  plan, comparison,         *search,    .differing = compare_known_days(lab->arena, plan, comparison)};
    for (size_t i = 0; i < comparison->days.count; i++) {
        KnownDay day = {.count = &comparison->days.items[i]};
        if (compare_day_number(day.count, &day.number)) {
            LIST_PUSH(lab->arena, &inquiry->days, day);
        }
    }
    const Side sides[] = {SIDE_LEGACY, SIDE_MICROBATCH};
    for (size_t i = 0; search->loaded_at && i < COUNT_OF(sides); i++) {
        const Column *column = renames_find(plan, sides[i], search->loaded_at);
        inquiry->loaded[i] = sql_epoch(lab->sql, sql_name(lab->sql, column->name), column->kind);
    }
    inquiry->held = search->period == PERIOD_HOUR ? held_hours(inquiry) : held_periods(inquiry);
    ledger_open_reading(&diagnosis->ledger, comparison, differing_rows(inquiry),
                        lab_text(lab, "%s, bp_event, bp_surplus, bp_copies, bp_period, bp_updated%s",
                                 compare_column_list(lab->arena, plan), search->loaded_at ? ", bp_loaded" : ""));
    return inquiry;
}

Finding *inquiry_claim(Diagnosis *diagnosis, Finding draft, Claim claim)
{
    claim.amount = amount_where(diagnosis->lab, claim.amount, "bp_open");
    return finding_add(diagnosis, draft, claim);
}

const char *inquiry_period(const Inquiry *inquiry, const char *epoch)
{
    Period period = inquiry->options.period;
    if (period == PERIOD_HOUR || period == PERIOD_DAY || !inquiry->days.count) {
        return sql_floor_divide(inquiry->sql, epoch, period_unit(period) / SECOND);
    }
    Instant newest = inquiry->days.items[inquiry->days.count - 1].number * DAY;
    int64_t last = period_number(period, newest < inquiry->options.now ? newest : inquiry->options.now);
    last += CALENDAR_MARGIN;
    int64_t first = period_number(period, inquiry->days.items[0].number * DAY);
    Text text = {.arena = inquiry->arena};
    text_addf(&text, "case when %s is null then null", epoch);
    for (int64_t number = last - first > CALENDAR_LIMIT ? last - CALENDAR_LIMIT : first; number < last; number++) {
        text_addf(&text, " when %s < %" PRId64 " then %" PRId64, epoch, period_start(period, number + 1) / SECOND,
                  number);
    }
    text_addf(&text, " else %" PRId64 " end", last);
    return text_string(&text);
}

const DayNumbers *inquiry_period_days(const Inquiry *inquiry)
{
    return inquiry->options.period <= PERIOD_DAY ? inquiry->differing : NULL;
}

const char *inquiry_partition(const Inquiry *inquiry, const bool *left_out)
{
    Text text = {.arena = inquiry->arena};
    for (size_t i = 0; i < inquiry->plan->shared.count; i++) {
        if (!left_out[i]) {
            text_addf(&text, "%s %s", text.length ? "," : "partition by",
                      compare_partition_term(inquiry->sql, inquiry->plan, i));
        }
    }
    return text_string(&text);
}

Side taken_lacking_side(const Taken *taken)
{
    if (taken->legacy && taken->microbatch) {
        return SIDE_BOTH;
    }
    return taken->legacy ? SIDE_MICROBATCH : SIDE_LEGACY;
}

void taken_table(Arena *arena, const Taken *taken, const char *column, Datum (*label)(Arena *, int64_t),
                 Finding *finding)
{
    EvidenceTable table = {
        .key = arena_printf(arena, "rows_by_%s", column),
        .title = arena_printf(arena, "Rows by %s", text_replace(arena, column, "_", " ")),
        .columns = strings_split(arena, arena_printf(arena, "%s,only_in_legacy,only_in_microbatch", column), ','),
        .chart = true,
    };
    for (size_t i = 0; i < taken->tallies.count; i++) {
        const Tally *tally = &taken->tallies.items[i];
        LIST_PUSH(arena, &table.cells, label ? label(arena, tally->detail) : datum_integer(tally->detail));
        LIST_PUSH(arena, &table.cells, datum_integer(tally->legacy));
        LIST_PUSH(arena, &table.cells, datum_integer(tally->microbatch));
    }
    LIST_PUSH(arena, &finding->tables, table);
}

Datum day_label(Arena *arena, int64_t day)
{
    if (day >= SQL_EPOCH_INFINITY / DAY_SECONDS || day <= -SQL_EPOCH_INFINITY / DAY_SECONDS) {
        return datum_text(day > 0 ? "infinity" : "-infinity");
    }
    return datum_text(instant_date(arena, day * DAY));
}
