#include "checks/diagnose/lapses/list.h"

/* The lapses are in the order of their times. */
static void add_to_periods(Arena *arena, Finding *finding, Period period, const Lapse *lapse)
{
    if (!finding->periods.count ||
        !window_equal(finding->periods.items[finding->periods.count - 1].window, lapse->window)) {
        bool timed = !window_equal(lapse->window, ALL_TIME);
        LIST_PUSH(arena, &finding->periods,
                  (FindingPeriod){.label = timed ? period_text(arena, period, lapse->window.start) : "no event time",
                                  .window = lapse->window});
    }
    finding->periods.items[finding->periods.count - 1].rows += lapse->rows;
}

Claimed lapses_claim(Diagnosis *diagnosis, const char *code, bool (*fits)(const LapseSearch *, const Lapse *))
{
    Arena *arena = diagnosis->lab->arena;
    const LapseSearch *search = diagnosis->lapses;
    Finding finding = {.code = code, .severity = SEVERITY_ERROR};
    Claimed claimed = {0};
    Windows times = {0};
    for (size_t i = 0; i < search->lapses.count; i++) {
        Lapse *lapse = &search->lapses.items[i];
        if (lapse->cause || lapse->pending || !fits(search, lapse)) {
            continue;
        }
        lapse->cause = code;
        finding.rows += lapse->rows;
        claimed.most_late = lapse->most_late > claimed.most_late ? lapse->most_late : claimed.most_late;
        add_to_periods(arena, &finding, search->period, lapse);
        if (!window_equal(lapse->window, ALL_TIME)) {
            windows_add(arena, &times, lapse->window);
        }
    }
    if (!finding.rows) {
        return claimed;
    }
    Findings *findings = &diagnosis->model->findings;
    LIST_PUSH(arena, findings, finding);
    diagnosis->ledger.open -= finding.rows;
    claimed.finding = &findings->items[findings->count - 1];
    claimed.rows = text_count(arena, finding.rows, "row");
    claimed.when = times.count ? arena_printf(arena, " of %s", windows_text(arena, times, search->period)) : "";
    return claimed;
}
