#include "checks/volume/findings.h"

#include "checks/volume/hole.h"
#include "checks/volume/repair.h"

#include <math.h>

static const char *const CODES[] = {
    [FAULT_EMPTY] = "volume.empty", [FAULT_LOW] = "volume.low", [FAULT_HIGH] = "volume.high"};

/* Periods with the same fault. */
typedef struct {
    Fault fault;
    size_t first;
    size_t end;
    double actual;
    double expected;
    bool certain; /* not only hints */
} Run;

static Fault fault_at(const JudgedGroup *judged, size_t at)
{
    return band_fault(&judged->judgement.bands[at], judged->series.values[at]);
}

static Run run_from(const JudgedGroup *judged, size_t first)
{
    Run run = {.fault = fault_at(judged, first), .first = first, .end = first};
    for (; run.end < judged->series.count && fault_at(judged, run.end) == run.fault; run.end++) {
        run.actual += judged->series.values[run.end];
        run.expected += judged->judgement.bands[run.end].expected;
        run.certain |= judged->judgement.bands[run.end].basis != BASIS_HINT;
    }
    return run;
}

static const char *label_at(Arena *arena, const JudgedGroup *judged, size_t at)
{
    return interval_label(arena, judged->series.period, judged->series.numbers[at]);
}

static const char *amount_text(Arena *arena, double amount)
{
    bool whole = fabs(amount) < 1e15 && (fabs(amount) >= 100 || amount == round(amount));
    return whole ? text_number(arena, llround(amount)) : arena_printf(arena, "%.3g", amount);
}

static const char *for_group(Arena *arena, const Group *group)
{
    return group->phrase ? arena_printf(arena, " for %s", group->phrase) : "";
}

static const char *message_of(Arena *arena, const JudgedGroup *judged, const Run *run, const Hole *hole)
{
    const char *sum = judged->options->sum;
    bool weekly = judged->series.period == INTERVAL_WEEK;
    Text text = {.arena = arena};
    if (run->end - run->first == 1) {
        text_addf(&text, "%s%s has", weekly ? "The week of " : "", label_at(arena, judged, run->first));
    } else {
        text_addf(&text, "%s%s to %s have", weekly ? "The weeks of " : "", label_at(arena, judged, run->first),
                  label_at(arena, judged, run->end - 1));
    }
    text_addf(&text, " %s%s, where about %s would be usual.",
              sum ? arena_printf(arena, "%s in %s", amount_text(arena, run->actual), sum)
                  : text_count(arena, llround(run->actual), "row"),
              for_group(arena, judged->group), amount_text(arena, sum ? run->expected : round(run->expected)));
    if (hole->began < judged->judgement.first) {
        text_addf(&text, " This began earlier, with %s.", label_at(arena, judged, hole->began));
    }
    if (run->fault == FAULT_HIGH && hole->end > run->end) {
        text_addf(&text, " The rise lasts through %s.", label_at(arena, judged, hole->end - 1));
    }
    if (judged->judgement.bands[run->first].basis != BASIS_HISTORY) {
        text_add(&text, " There was little history before it, so the usual size also comes from later periods.");
    }
    return text_string(&text);
}

static int64_t distance(double a, double b)
{
    return llround(fmin(fabs(a - b), 1e18));
}

static FindingPeriod period_at(Arena *arena, const JudgedGroup *judged, size_t at)
{
    const char *key = judged->group->key;
    const char *label =
        arena_printf(arena, "%s%s%s%s", label_at(arena, judged, at),
                     judged->series.period == INTERVAL_MONTH ? "-01" : "", key ? " " : "", key ? key : "");
    FindingPeriod period = {.label = label, .window = {judged->calendar->starts[at], judged->calendar->starts[at + 1]}};
    const Band *band = &judged->judgement.bands[at];
    Fault fault = fault_at(judged, at);
    if (fault != FAULT_EMPTY) { /* Late rows move a period and its band a little, which is no news to a baseline. */
        period.rows = distance(judged->series.values[at], band->expected);
        period.slack = distance(fault == FAULT_HIGH ? band->high : band->low, band->expected) / 2;
    }
    return period;
}

/* A hole that is still open goes on through the periods that are too new to judge. */
static Window window_of(const JudgedGroup *judged, const Hole *hole)
{
    const Calendar *calendar = judged->calendar;
    return (Window){calendar->starts[hole->first],
                    hole->end > calendar->count ? judged->options->now : calendar->starts[hole->end]};
}

static const char *advice_of(const JudgedGroup *judged, const Run *run)
{
    if (run->fault != FAULT_HIGH) {
        return "See whether the source has the rows, then run these batches again.";
    }
    return judged->judgement.bands[run->first].doubled
               ? "If the new level is right, let these days through with --accept. If rows were loaded twice, fix the "
                 "source and run these batches again."
               : "Look for rows that were loaded twice. Once the source is right, run these batches again.";
}

static Finding finding_of(Arena *arena, const JudgedGroup *judged, const Run *run, const Hole *hole)
{
    Finding finding = {
        .code = CODES[run->fault],
        .subject = arena_printf(arena, "%s%s", label_at(arena, judged, run->first), for_group(arena, judged->group)),
        .severity = run->certain ? SEVERITY_ERROR : SEVERITY_WARNING,
        .rows = judged->options->sum ? 0 : llround(fabs(run->actual - run->expected)),
        .message = message_of(arena, judged, run, hole),
        .fix.text = advice_of(judged, run),
    };
    for (size_t at = run->first; at < run->end; at++) {
        LIST_PUSH(arena, &finding.periods, period_at(arena, judged, at));
    }
    facts_add(arena, &finding.facts, "from", datum_text(instant_iso(arena, judged->calendar->starts[run->first])));
    facts_add(arena, &finding.facts, "to", datum_text(instant_iso(arena, judged->calendar->starts[run->end])));
    facts_add(arena, &finding.facts, "actual", datum_real(run->actual));
    facts_add(arena, &finding.facts, "expected", datum_real(run->expected));
    volume_set_backfill(arena, judged->options, window_of(judged, hole), &finding);
    return finding;
}

void volume_add_findings(Arena *arena, const JudgedGroup *judged, Findings *out)
{
    Hole hole = {0};
    for (size_t at = judged->judgement.first; at < judged->series.count;) {
        Run run = run_from(judged, at);
        if (run.fault == FAULT_HIGH) {
            Hole excess = hole_around(&judged->series, &judged->judgement, at);
            LIST_PUSH(arena, out, finding_of(arena, judged, &run, &excess));
        } else if (run.fault != FAULT_NONE) {
            hole = at < hole.end ? hole : hole_around(&judged->series, &judged->judgement, at);
            LIST_PUSH(arena, out, finding_of(arena, judged, &run, &hole));
        }
        at = run.end;
    }
}
