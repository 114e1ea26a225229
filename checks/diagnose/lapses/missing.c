/* Rows that the table lacks. */
#include "checks/diagnose/lapses/list.h"

static bool in_failed_batch(const LapseSearch *search, const Lapse *lapse)
{
    return (lapse->kind == LAPSE_MISSING || lapse->kind == LAPSE_CHANGED) &&
           windows_overlap(search->failed, lapse->window);
}

void lapse_failed_batch(Diagnosis *diagnosis)
{
    Claimed claimed = lapses_claim(diagnosis, "failed_batch", in_failed_batch);
    if (claimed.finding) {
        claimed.finding->message =
            lab_text(diagnosis->lab, "The table is wrong in %s%s, where dbt's last run failed, as %s says.",
                     claimed.rows, claimed.when, diagnosis->lapses->results);
        claimed.finding->fix.text = "Find the error in dbt's log, and fix it before you run it again.";
    }
}

/* A batch all of whose rows came after its last run may well have run, and found none. */
static bool is_never_built(const LapseSearch *search, const Lapse *lapse)
{
    return lapse->kind == LAPSE_MISSING && lapse->in_empty_period &&
           (!search->batched || lapse->least_late <= search->lookback);
}

void lapse_never_built(Diagnosis *diagnosis)
{
    Claimed claimed = lapses_claim(diagnosis, "missed_runs", is_never_built);
    if (claimed.finding) {
        claimed.finding->message = lab_text(diagnosis->lab, "The table has none of the %s%s: they were never built.",
                                            claimed.rows, claimed.when);
        claimed.finding->fix.text = diagnosis->lapses->batched
                                        ? "Backfill them, as the repair plan says. An ordinary run does not fill a "
                                          "hole that is older than the lookback."
                                        : "Build them again, as the repair plan says. Its incremental filter has moved "
                                          "past them, so no ordinary run fills this hole.";
    }
}

static bool is_built_early(const LapseSearch *search, const Lapse *lapse)
{
    (void)search;
    return lapse->kind == LAPSE_MISSING && lapse->at_end && !lapse->in_empty_period && !lapse->least_late;
}

void lapse_built_early(Diagnosis *diagnosis)
{
    const LapseSearch *search = diagnosis->lapses;
    Claimed claimed = lapses_claim(diagnosis, "built_early", is_built_early);
    if (!claimed.finding) {
        return;
    }
    claimed.finding->message =
        lab_text(diagnosis->lab,
                 "The table lacks the last %s%s. They arrived after that period was built, and no run built it again.",
                 claimed.rows, claimed.when);
    if (search->batched && !search->lookback) {
        claimed.finding->fix.text = "Set lookback=1. With lookback=0, no run builds a batch again after it has ended.";
        facts_add(diagnosis->lab->arena, &claimed.finding->fix.config, "lookback", datum_integer(1));
    }
}

static bool is_late(const LapseSearch *search, const Lapse *lapse)
{
    bool timed = !window_equal(lapse->window, ALL_TIME);
    return lapse->kind == LAPSE_MISSING && (search->loaded_at ? lapse->loaded_later || lapse->most_late > 0 : timed);
}

void lapse_late_rows(Diagnosis *diagnosis)
{
    Lab *lab = diagnosis->lab;
    const LapseSearch *search = diagnosis->lapses;
    Claimed claimed = lapses_claim(diagnosis, search->by_maximum ? "watermark" : "lookback", is_late);
    Finding *finding = claimed.finding;
    if (!finding) {
        return;
    }
    const char *late =
        claimed.most_late
            ? lab_text(lab, ", up to %s late", text_count(lab->arena, claimed.most_late, period_name(search->period)))
            : "";
    finding->message =
        search->loaded_at
            ? lab_text(lab, "The table lacks %s%s that arrived after the last run that read their period%s.",
                       claimed.rows, claimed.when, late)
            : lab_text(lab,
                       "The table lacks %s%s, though it has other rows of that time. They reached its parents late, or "
                       "the model has changed since.",
                       claimed.rows, claimed.when);
    if (search->loaded_at) {
        finding_fact(diagnosis, finding, "loaded_at", datum_text(search->loaded_at));
    }
    if (!search->batched) {
        finding->fix.text = "Let its filter reach further back, or filter on a load time.";
    } else if (claimed.most_late >= search->lookback && search->loaded_at) {
        /* A row that arrives after its period's run is first seen by the next period's. */
        finding->fix.text = "Raise lookback to this value. It covers rows that are this late, if the job runs once in "
                            "each batch's period.";
        facts_add(lab->arena, &finding->fix.config, "lookback", datum_integer(claimed.most_late + 1));
    } else {
        finding->fix.text = "If rows are often this late, raise lookback.";
    }
}

static bool is_any(const LapseSearch *search, const Lapse *lapse)
{
    (void)search, (void)lapse;
    return true;
}

void lapse_unexplained(Diagnosis *diagnosis)
{
    Claimed claimed = lapses_claim(diagnosis, "unexplained", is_any);
    if (claimed.finding) {
        claimed.finding->message =
            lab_text(diagnosis->lab, "The table lacks %s%s, and no cause was found.", claimed.rows, claimed.when);
        claimed.finding->fix.text = "See whether the model has changed since, or a parent was repaired without it.";
    }
}
