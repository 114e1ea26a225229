#include "checks/volume/band.h"
#include "checks/volume/read.h"
#include "dbt/batch.h"

#include <math.h>

typedef struct {
    Arena *arena;
    const VolumeOptions *options;
    Calendar calendar;
    ModelReport *model;
    Strings short_groups; /* those with a period that could not be judged */
} Check;

typedef enum {
    FAULT_NONE,
    FAULT_EMPTY,
    FAULT_LOW,
    FAULT_HIGH
} Fault;

static const char *const CODES[] = {
    [FAULT_EMPTY] = "volume.empty", [FAULT_LOW] = "volume.low", [FAULT_HIGH] = "volume.high"};

static Fault fault_of(double value, const Band *band)
{
    if (!band->judged || (value >= band->low && value <= band->high)) {
        return FAULT_NONE;
    }
    return value > band->high ? FAULT_HIGH : value == 0 ? FAULT_EMPTY : FAULT_LOW;
}

/* By the local clock. */
static const char *period_label(const Check *check, size_t at)
{
    Period period = check->options->period;
    Instant wall = period_start(period, check->calendar.numbers[at]);
    const char *text = instant_plain(check->arena, wall);
    static const int LENGTHS[] = {[PERIOD_HOUR] = 16, [PERIOD_DAY] = 10, [PERIOD_MONTH] = 7};
    return arena_printf(check->arena, "%.*s", LENGTHS[period], text);
}

static const char *amount_text(Arena *arena, double amount)
{
    bool whole = fabs(amount) < 1e15 && (fabs(amount) >= 100 || amount == round(amount));
    return whole ? text_number(arena, llround(amount)) : arena_printf(arena, "%.3g", amount);
}

static const char *group_label(const Check *check, const Volumes *volumes)
{
    return arena_printf(check->arena, "%s %s", check->options->by, volumes->group ? volumes->group : "NULL");
}

/* One finding for the periods from `first` to before `end`, which have the same fault. */
static void add_finding(Check *check, const Volumes *volumes, const Band *bands, size_t first, size_t end)
{
    Arena *arena = check->arena;
    const VolumeOptions *options = check->options;
    double actual = 0;
    double expected = 0;
    for (size_t at = first; at < end; at++) {
        actual += volumes->values[at];
        expected += bands[at].expected;
    }
    const char *start = period_label(check, first);
    const char *group = options->by ? arena_printf(arena, " for %s", group_label(check, volumes)) : "";
    const char *span = end - first == 1 ? arena_printf(arena, "%s has", start)
                                        : arena_printf(arena, "%s to %s have", start, period_label(check, end - 1));
    const char *amount = options->sum ? arena_printf(arena, "%s in %s", amount_text(arena, actual), options->sum)
                                      : text_count(arena, llround(actual), "row");
    Fault fault = fault_of(volumes->values[first], &bands[first]);
    Finding finding = {
        .code = CODES[fault],
        .subject = arena_printf(arena, "%s%s", start, group),
        .severity = SEVERITY_ERROR,
        .rows = options->sum ? 0 : llround(fabs(actual - expected)),
        .message = arena_printf(arena, "%s %s%s, where about %s would be usual.", span, amount, group,
                                amount_text(arena, options->sum ? expected : round(expected))),
        .fix.text = fault == FAULT_HIGH
                        ? "Look for rows that were loaded twice. Once the source is right, run these batches again."
                        : "See whether the source has the rows, then run these batches again.",
    };
    Window window = {check->calendar.starts[first], check->calendar.starts[end]};
    facts_add(arena, &finding.facts, "from", datum_text(instant_iso(arena, window.start)));
    facts_add(arena, &finding.facts, "to", datum_text(instant_iso(arena, window.end)));
    facts_add(arena, &finding.facts, "actual", datum_real(actual));
    facts_add(arena, &finding.facts, "expected", datum_real(expected));
    Window batches = {period_shift(options->batch_size, window.start, 0),
                      period_shift(options->batch_size, window.end - 1, 1)};
    LIST_PUSH(arena, &finding.fix.commands, batch_backfill_command(arena, options->model, batches));
    LIST_PUSH(arena, &check->model->findings, finding);
}

/* What one row adds, from the history alone. */
static double unit_of(const Check *check, const Volumes *volumes)
{
    double rows = 0;
    double total = 0;
    for (size_t at = 0; at < check->calendar.count && (at < check->calendar.first || total == 0); at++) {
        rows += volumes->rows[at];
        total += fabs(volumes->values[at]);
    }
    return total > 0 ? total / rows : 1;
}

static bool refuse_negative(const Check *check, const Volumes *volumes, Error *err)
{
    size_t filled = 0;
    size_t negative = 0;
    for (size_t at = 0; at < check->calendar.count; at++) {
        filled += volumes->values[at] != 0;
        negative += volumes->values[at] < 0;
    }
    if (10 * negative > filled) {
        error_set(err, ERROR_INPUT, "--sum %s is often below zero, so it is no volume", check->options->sum);
        return error_hint(err, "Sum a count or a gross amount, or leave --sum out to count rows.");
    }
    return true;
}

static void judge_group(Check *check, const Volumes *volumes)
{
    Arena scratch = {0};
    const Calendar *calendar = &check->calendar;
    Series series = {check->options->period, calendar->count,         volumes->values,
                     calendar->numbers,      unit_of(check, volumes), check->options->sensitivity};
    const Band *bands = bands_estimate(&scratch, &series, calendar->first);
    bool complete = true;
    for (size_t at = calendar->first, run = at; at < calendar->count; at++) {
        const Band *band = &bands[at];
        Fault fault = fault_of(volumes->values[at], band);
        complete = complete && band->judged;
        if (band->judged) {
            const char *day = instant_date(check->arena, period_start(series.period, calendar->numbers[at]));
            LIST_PUSH(check->arena, &check->model->volume->periods,
                      (VolumePeriod){calendar->starts[at], day, volumes->group, volumes->values[at], band->expected,
                                     band->low, band->high, fault != FAULT_NONE});
        }
        if (at + 1 == calendar->count || fault_of(volumes->values[at + 1], band + 1) != fault) {
            if (fault != FAULT_NONE) {
                add_finding(check, volumes, bands, run, at + 1);
            }
            run = at + 1;
        }
    }
    if (!complete) {
        LIST_PUSH(check->arena, &check->short_groups, check->options->by ? group_label(check, volumes) : "");
    }
    arena_release(&scratch);
}

static const char *history_needed(const Check *check)
{
    Period period = check->options->period;
    return text_count(check->arena, band_least_history(period), period_name(period));
}

static void warn_of_short_history(Check *check)
{
    Arena *arena = check->arena;
    Finding finding = {.code = "volume.short_history", .severity = SEVERITY_WARNING};
    if (check->options->by) {
        facts_add(arena, &finding.facts, "groups", datum_texts(check->short_groups));
        finding.message = arena_printf(arena, "Some periods of %s were not judged, first %s: each needs %s of history.",
                                       text_count(arena, (int64_t)check->short_groups.count, "group"),
                                       check->short_groups.items[0], history_needed(check));
    } else {
        finding.message = arena_printf(arena, "The periods before %s were not judged: each needs %s of history.",
                                       check->model->volume->periods.items[0].day, history_needed(check));
    }
    LIST_PUSH(arena, &check->model->findings, finding);
    model_report_scope(arena, check->model, "short_history", "periods with too little history are left out");
}

static bool refuse_short_history(const Check *check, bool has_rows, Error *err)
{
    const char *last = period_label(check, check->calendar.count - 1);
    if (!has_rows) {
        error_set(err, ERROR_INPUT, "there is no history to judge by: no rows from %s to %s", period_label(check, 0),
                  last);
        return error_hint(err, "If the table ends earlier, say when it is with --at.");
    }
    error_set(err, ERROR_INPUT, "too little history to judge %s: it needs %s before it", last, history_needed(check));
    return error_hint(err, "Check again when the table has more, or compare it with the table that it replaces.");
}

bool volume_run(Arena *arena, Db *db, const VolumeOptions *options, ModelReport *model, Error *err)
{
    Check check = {.arena = arena, .options = options, .model = model};
    VolumeGroups groups = {0};
    if (!volume_calendar(arena, options, &check.calendar, err) ||
        !volume_read(arena, db, options, &check.calendar, &groups, err)) {
        return false;
    }
    model->volume = ARENA_NEW(arena, VolumeRecord);
    *model->volume = (VolumeRecord){.period = period_name(options->period),
                                    .grouped = options->by,
                                    .measure = options->sum ? options->sum : "rows"};
    for (size_t i = 0; i < groups.count; i++) {
        if (!refuse_negative(&check, &groups.items[i], err)) {
            return false;
        }
        judge_group(&check, &groups.items[i]);
    }
    if (!model->volume->periods.count) {
        return refuse_short_history(&check, groups.count > 0, err);
    }
    model->verdict = model->findings.count ? VERDICT_ANOMALOUS : VERDICT_NORMAL;
    if (check.short_groups.count) {
        warn_of_short_history(&check);
    }
    if (options->where) {
        model_report_scope(arena, model, "where", "only rows where %s", options->where);
    }
    return true;
}
