#include "checks/volume/findings.h"

#include <math.h>

typedef struct {
    Arena *arena;
    const VolumeOptions *options;
    Calendar calendar;
    ModelReport *model;
    /* Groups, by their phrases. */
    Strings short_groups;     /* whose lack of history is worth a warning */
    Strings scattered_groups; /* that could not be judged at all */
    Strings scheduled_groups;
    Strings growing_groups;
    bool lacks_history;  /* in any period of any group */
    size_t first_banded; /* the last group's first period with enough history */
} Check;

static const char *period_label(const Check *check, size_t at)
{
    return interval_label(check->arena, check->options->period, check->calendar.numbers[at]);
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
        error_set(err, ERROR_INPUT, "--sum %s is often below zero, so it cannot be used as a volume",
                  check->options->sum);
        return error_hint(err, "Sum a count or a gross amount, or leave --sum out to count rows.");
    }
    return true;
}

static void record_periods(Check *check, const JudgedGroup *judged)
{
    for (size_t at = judged->judgement.first; at < judged->series.count; at++) {
        const Band *band = &judged->judgement.bands[at];
        double value = judged->series.values[at];
        if (band->judged) {
            Instant wall = interval_start(judged->series.period, judged->series.numbers[at]);
            LIST_PUSH(check->arena, &check->model->volume->periods,
                      (VolumePeriod){check->calendar.starts[at], instant_date(check->arena, wall), judged->group->value,
                                     value, band->expected, band->low, band->high,
                                     band_fault(band, value) != FAULT_NONE});
        }
    }
}

static void note_group(Check *check, const JudgedGroup *judged, bool routine)
{
    const Judgement *judgement = &judged->judgement;
    const char *phrase = judged->group->phrase;
    if (judgement->arrival == ARRIVAL_SCATTERED) {
        LIST_PUSH(check->arena, &check->scattered_groups, phrase);
        return;
    }
    check->lacks_history |= !judgement->complete;
    for (size_t at = judged->series.count; at-- > judgement->first;) {
        const Band *band = &judgement->bands[at];
        check->first_banded = band->judged && band->basis == BASIS_HISTORY ? at : check->first_banded;
    }
    /* Nobody asked for the first days of a young table, so only its newest period must be judged. */
    if (routine ? !judgement->bands[judged->series.count - 1].judged : !judgement->complete) {
        LIST_PUSH(check->arena, &check->short_groups, phrase);
    }
    if (judgement->arrival == ARRIVAL_SCHEDULED) {
        LIST_PUSH(check->arena, &check->scheduled_groups, phrase);
    }
    if (judgement->growing) {
        LIST_PUSH(check->arena, &check->growing_groups, phrase);
    }
}

static void judge_group(Check *check, const Volumes *volumes)
{
    Arena scratch = {0};
    const VolumeOptions *options = check->options;
    const Calendar *calendar = &check->calendar;
    bool routine = options->from == NO_INSTANT;
    Series series = {options->period,   calendar->count,         volumes->values,
                     calendar->numbers, unit_of(check, volumes), options->sensitivity};
    JudgedGroup judged = {options, calendar, &volumes->group, series,
                          judgement_of(&scratch, &series, calendar->first, routine)};
    record_periods(check, &judged);
    volume_add_findings(check->arena, &judged, &check->model->findings);
    note_group(check, &judged, routine);
    arena_release(&scratch);
}

static const char *history_needed(const Check *check)
{
    Interval period = check->options->period;
    return text_count(check->arena, band_least_history(period), interval_name(period));
}

/* "the table", "shop north" or "shop north and 2 other groups" */
static const char *some_groups(const Check *check, Strings groups)
{
    if (groups.count == 1) {
        return check->options->by.count ? groups.items[0] : "the table";
    }
    return arena_printf(check->arena, "%s and %s", groups.items[0],
                        text_count(check->arena, (int64_t)groups.count - 1, "other group"));
}

static void warn(Check *check, const char *subject, Strings groups, const char *message)
{
    Finding finding = {
        .code = "volume.short_history", .subject = subject, .severity = SEVERITY_WARNING, .message = message};
    if (check->options->by.count) {
        facts_add(check->arena, &finding.facts, "groups", datum_texts(groups));
    }
    LIST_PUSH(check->arena, &check->model->findings, finding);
}

static const char *short_history_message(const Check *check)
{
    Arena *arena = check->arena;
    if (check->options->by.count) {
        return arena_printf(arena, "Some periods of %s were not judged, first %s: each needs %s of history.",
                            text_count(arena, (int64_t)check->short_groups.count, "group"),
                            check->short_groups.items[0], history_needed(check));
    }
    return arena_printf(arena, "The periods before %s were not judged in full: each needs %s of history.",
                        period_label(check, check->first_banded), history_needed(check));
}

static void tell_of_limits(Check *check)
{
    Arena *arena = check->arena;
    ModelReport *model = check->model;
    const VolumeOptions *options = check->options;
    if (check->short_groups.count) {
        warn(check, NULL, check->short_groups, short_history_message(check));
    }
    if (check->scattered_groups.count) {
        warn(check, "scattered", check->scattered_groups,
             arena_printf(arena, "The rows of %s come too seldom or too unevenly to judge. Try a longer --period.",
                          some_groups(check, check->scattered_groups)));
    }
    if (check->lacks_history || check->scattered_groups.count) {
        model_report_scope(arena, model, "short_history", "periods with too little history are left out");
    }
    if (check->growing_groups.count) {
        model_report_scope(arena, model, "growth", "older periods in which %s grew to a lasting level are left out",
                           some_groups(check, check->growing_groups));
    }
    if (options->delay) {
        model_report_scope(arena, model, "delay", "periods that ended less than %s ago are left out",
                           duration_text(arena, options->delay));
    }
    if (options->where) {
        model_report_scope(arena, model, "where", "only rows where %s", options->where);
    }
    if (check->scheduled_groups.count) {
        strings_addf(arena, &model->notes,
                     "The rows of %s come at regular times, with empty %ss between. Only a delivery that is missing, "
                     "or has an unusual size, is flagged.",
                     some_groups(check, check->scheduled_groups), interval_name(options->period));
    }
}

static bool refuse_scattered(const Check *check, VolumeGroups groups, Error *err)
{
    int64_t filled = 0;
    size_t newest = 0;
    for (size_t at = 0; at < check->calendar.count; at++) {
        bool any = false;
        for (size_t i = 0; i < groups.count; i++) {
            any |= groups.items[i].rows[at] > 0;
        }
        filled += any;
        newest = any ? at : newest;
    }
    Interval period = check->options->period;
    error_set(err, ERROR_INPUT, "the rows come too seldom or too unevenly to judge: in %s of the last %s, last in %s",
              text_number(check->arena, filled),
              text_count(check->arena, (int64_t)check->calendar.count, interval_name(period)),
              period_label(check, newest));
    return error_hint(err, "If newer rows should be there, the table has stopped. If not, %s.",
                      period == INTERVAL_MONTH  ? "leave it out with --exclude"
                      : period == INTERVAL_HOUR ? "try --period day"
                                                : "try --period month");
}

static bool refuse_short_history(const Check *check, bool has_rows, Error *err)
{
    const char *last = period_label(check, check->calendar.count - 1);
    if (!has_rows) {
        error_set(err, ERROR_INPUT, "there is no history to judge by: no rows from %s to %s", period_label(check, 0),
                  last);
        return error_hint(err, "If the table ends earlier, give its last day with --at.");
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
    *model->volume = (VolumeRecord){.period = interval_name(options->period),
                                    .grouped = options->by.count > 0,
                                    .measure = options->sum ? options->sum : "rows"};
    for (size_t i = 0; i < groups.count; i++) {
        if (!refuse_negative(&check, &groups.items[i], err)) {
            return false;
        }
        judge_group(&check, &groups.items[i]);
    }
    if (!model->volume->periods.count) {
        return check.scattered_groups.count ? refuse_scattered(&check, groups, err)
                                            : refuse_short_history(&check, groups.count > 0, err);
    }
    model->verdict = model->findings.count ? VERDICT_ANOMALOUS : VERDICT_NORMAL;
    tell_of_limits(&check);
    return true;
}
