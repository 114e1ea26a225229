/* Rows that the table has, and a rebuild does not give so. */
#include "checks/diagnose/lapses/list.h"

static bool is_copy(const LapseSearch *search, const Lapse *lapse)
{
    (void)search;
    return lapse->kind == LAPSE_COPY;
}

void lapse_copies(Diagnosis *diagnosis)
{
    Claimed claimed = lapses_claim(diagnosis, "deduplication", is_copy);
    if (claimed.finding) {
        claimed.finding->message =
            lab_text(diagnosis->lab,
                     "The table has %s%s too many. Each is a duplicate of a row%s that a rebuild gives less often.",
                     claimed.rows, claimed.when, diagnosis->lapses->plan->key.count ? ", or a key," : "");
    }
}

static bool is_repeated(const LapseSearch *search, const Lapse *lapse)
{
    (void)search;
    return lapse->kind == LAPSE_REPEATED;
}

void lapse_repeated_keys(Diagnosis *diagnosis)
{
    Claimed claimed = lapses_claim(diagnosis, "deduplication", is_repeated);
    if (claimed.finding) {
        claimed.finding->subject = "in_query";
        claimed.finding->message =
            lab_text(diagnosis->lab,
                     "A rebuild gives %s%s whose unique_key is not unique. The table has fewer rows for those keys.",
                     claimed.rows, claimed.when);
        claimed.finding->fix.text = "Keep one row for each key in the query. As it is, a merge of such a key can fail, "
                                    "and a full refresh adds duplicates.";
    }
}

/* A changed row is claimed on both sides, unless the next run mends one. */
static int64_t held_rows(const LapseSearch *search, const Finding *finding)
{
    int64_t sides[2] = {0};
    for (size_t i = 0; i < search->lapses.count; i++) {
        const Lapse *lapse = &search->lapses.items[i];
        sides[lapse->extra] += text_equal(lapse->cause, finding->code) ? lapse->rows : 0;
    }
    return sides[0] > sides[1] ? sides[0] : sides[1];
}

static bool is_changed(const LapseSearch *search, const Lapse *lapse)
{
    (void)search;
    return lapse->kind == LAPSE_CHANGED && !lapse->expired;
}

void lapse_updates(Diagnosis *diagnosis)
{
    Lab *lab = diagnosis->lab;
    const LapseSearch *search = diagnosis->lapses;
    Claimed claimed = lapses_claim(diagnosis, "stale_update", is_changed);
    Finding *finding = claimed.finding;
    if (!finding) {
        return;
    }
    Strings columns = search->changed_columns;
    finding->message = lab_text(lab,
                                "A rebuild gives other values%s%s to %s%s. Its parents or its SQL have changed since "
                                "then. In the totals, a changed row counts as one missing and one extra.",
                                columns.count ? " in " : "", strings_join(lab->arena, columns, ", "),
                                text_count(lab->arena, held_rows(search, finding), "row"), claimed.when);
    if (columns.count) {
        finding_fact(diagnosis, finding, "changed_columns", datum_texts(columns));
    }
    finding->fix.text =
        search->plan->key.count
            ? "If a column is meant to keep the value that it had then, leave it out with --ignore-column."
            : "With --key, verify names the columns that changed.";
}

static bool is_expired(const LapseSearch *search, const Lapse *lapse)
{
    (void)search;
    return lapse->expired;
}

void lapse_expired(Diagnosis *diagnosis)
{
    Claimed claimed = lapses_claim(diagnosis, "source_expired", is_expired);
    if (claimed.finding) {
        claimed.finding->message = lab_text(
            diagnosis->lab,
            "A rebuild cannot give %s%s as the table has them. Its parents no longer hold all of that time, or its "
            "query no longer selects it.",
            text_count(diagnosis->lab->arena, held_rows(diagnosis->lapses, claimed.finding), "row"), claimed.when);
        claimed.finding->fix.text =
            "If the table is meant to keep this history, add --accept source_expired, or verify "
            "from a later day with --from.";
    }
}

static bool is_gone(const LapseSearch *search, const Lapse *lapse)
{
    (void)search;
    return lapse->kind == LAPSE_GONE;
}

void lapse_deletes(Diagnosis *diagnosis)
{
    Claimed claimed = lapses_claim(diagnosis, "deleted_upstream", is_gone);
    if (claimed.finding) {
        claimed.finding->message = lab_text(
            diagnosis->lab, "The table has %s%s that its parents no longer give.%s", claimed.rows, claimed.when,
            diagnosis->lapses->has_totals ? " The source rows behind them were deleted, or now belong to another group."
                                          : "");
        claimed.finding->fix.text = "If the table is meant to keep such rows, add --accept deleted_upstream.";
    }
}
