/* The old model's filter stands before a window function or a grouping, which then sees only one run's rows. */
#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/origin.h"
#include "checks/diagnose/timing.h"

#define READ_WHOLE_PARTITIONS "Let each run read and write all rows of each partition of the window function."

/* The rows that it holds and its whole query never gave, and those that it lacks in their place. NULL where even the
 * right rows were never given: a post-hook makes them, and the history says nothing. */
static const char *never_given(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const char *given = timing_history(diagnosis, suspect).count;
    if (!suspect->history || ledger_count(&diagnosis->ledger, suspect_blame_where(diagnosis, suspect,
                                                                                  lab_text(lab, "%s < 0 and %s = 0",
                                                                                           suspect->sign, given)))) {
        return NULL;
    }
    const char *rivals = ledger_partners_missing(&diagnosis->ledger, suspect->mended, suspect->history, suspect->shape);
    if (!diagnosis->ledger.key.count) { /* of one time there may be many rows, so only the listed ones count */
        rivals = ledger_partners(&diagnosis->ledger, lab_text(lab, "%s > 0 and %s = 0", suspect->sign, given));
    }
    return lab_text(lab, "(%s > 0 and %s = 0 or %s < 0 and %s > 0)", suspect->sign, given, suspect->sign, rivals);
}

/* A window that looks ahead was right at the time, and rows that were neither late nor updated have changed it. */
static const char *overtaken(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const char *paired = lab_text(lab, "%s = 0", amount_unpaired(&diagnosis->ledger, "bp_key"));
    if (diagnosis->ledger.key.count) { /* another cause may have taken the row's other form */
        paired = lab_text(lab, "%s = 1 and %s = 1", suspect_matches(diagnosis, suspect, suspect->mended, MATCH_KEY),
                          suspect_matches(diagnosis, suspect, suspect_reference_table(diagnosis, suspect), MATCH_KEY));
    }
    const char *late = ledger_count(&diagnosis->ledger, suspect_blame_where(diagnosis, suspect, paired))
                           ? timing_was_late(diagnosis, suspect)
                           : NULL;
    return late ? lab_text(lab, "%s and not %s", paired, late) : "1 = 0";
}

/* Once a window is known to be cut, it answers for every row that differs in nothing else. */
static Claim with_alike(Diagnosis *diagnosis, const Suspect *suspect, const char *cut, const Rendered *rendered)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    Expressions values = ledger_values(ledger, SIDE_BOTH);
    Expressions rest = {0};
    for (size_t i = 0; i < ledger->identity.count; i++) {
        size_t index = ledger->identity.items[i];
        if (!origin_is_window(lab->sql, rendered->sql, ledger->plan->shared.items[index].legacy.name)) {
            LIST_PUSH(lab->arena, &rest, values.items[index]);
        }
    }
    const char *alike = lab_text(lab, "%s or %s = 0", cut, amount_unpaired(ledger, "bp_rest"));
    return (Claim){
        suspect_blame_where(diagnosis, suspect, alike),
        .join = lab_text(lab, "join (select bp_id as bp_listed, %s as bp_rest from %s) as d on bp_listed = abs(bp_id)",
                         rest.count ? sql_row_id(lab->sql, rest) : "0", ledger->differences.sql),
        .charged = suspect->shape};
}

static void blame_window(Diagnosis *diagnosis, const Suspect *suspect, const char *cut, const Rendered *rendered,
                         Origin window)
{
    Finding *finding = finding_add(diagnosis, (Finding){"cross_batch", "run_edge", .message = ""},
                                   with_alike(diagnosis, suspect, cut, rendered));
    if (!finding) {
        return;
    }
    finding_blame(diagnosis, finding, suspect);
    finding_fact(diagnosis, finding, "kind", datum_text(finding->subject));
    Strings columns = finding_changed_columns(diagnosis, finding);
    finding_because(diagnosis, finding,
                    "in %s, `%s` sees only the rows of one run, and misses those of other runs%s%s.", suspect->name,
                    window.text, columns.count ? "; that changes " : "",
                    strings_join(diagnosis->lab->arena, columns, ", "));
    finding_at_sql(diagnosis, finding, rendered, window.start);
    finding_fix(diagnosis, finding, READ_WHOLE_PARTITIONS);
}

static void blame_filter(Diagnosis *diagnosis, const Suspect *suspect, const char *amount)
{
    Finding *finding = finding_claim_kind(diagnosis, suspect, "watermark", "partial", amount);
    if (finding) {
        finding_changed_columns(diagnosis, finding);
        finding_because(diagnosis, finding,
                        "the filter of %s selected only some of their source rows, so it holds values that a full "
                        "refresh never gives.",
                        suspect->name);
        finding_at_word(finding, suspect, "is_incremental");
        finding_fix(diagnosis, finding, "Make its filter cover all of each key or period that it replaces.");
    }
}

void cause_run_edge(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    bool is_mended = !text_equal(suspect->mended, suspect->table);
    const char *partial =
        is_mended || suspect_has_blame(diagnosis, suspect, 1) ? never_given(diagnosis, suspect) : NULL;
    if (!partial) {
        return;
    }
    Rendered rendered = suspect_rendered(diagnosis, suspect, &suspect->variant);
    if (origin_across_rows(lab->sql, rendered.sql, (Strings){0}).kind == ORIGIN_WINDOW) {
        const char *cut = lab_text(lab, "%s or %s", partial, overtaken(diagnosis, suspect));
        const char *amount = suspect_blame_where(diagnosis, suspect, cut);
        if (!ledger_count(&diagnosis->ledger, amount)) {
            return;
        }
        Strings columns = changed_columns(diagnosis, amount);
        Origin origin = origin_across_rows(lab->sql, rendered.sql,
                                           columns.count ? columns : diagnosis->model->comparison->sample_columns);
        if (origin.kind == ORIGIN_WINDOW) {
            blame_window(diagnosis, suspect, cut, &rendered, origin);
            return;
        }
    }
    blame_filter(diagnosis, suspect, suspect_blame_where(diagnosis, suspect, partial));
}

/* A condition on the window's value leaves a row out where that value was cut. */
void cause_dropped_at_run_edge(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Rendered rendered = suspect_rendered(diagnosis, suspect, &suspect->variant);
    Origin origin = origin_across_rows(lab->sql, rendered.sql, diagnosis->model->comparison->sample_columns);
    if (origin.kind != ORIGIN_WINDOW || !diagnosis->ledger.key.count) {
        return;
    }
    const char *newer = lab_text(lab, "%s < 0 and bp_event > %s", suspect->sign,
                                 timing_at_change(diagnosis, suspect, timing_watermarks(diagnosis, suspect)));
    if (!ledger_count(&diagnosis->ledger, suspect_blame_where(diagnosis, suspect, newer))) {
        return;
    }
    const char *alone = suspect_matches(diagnosis, suspect, timing_from_new_rows(diagnosis, suspect), MATCH_KEY);
    Finding *finding =
        finding_claim_kind(diagnosis, suspect, "cross_batch", "run_edge",
                           suspect_blame_where(diagnosis, suspect, lab_text(lab, "%s and %s = 0", newer, alone)));
    if (finding) {
        finding->subject = "dropped_at_run_edge";
        finding_because(
            diagnosis, finding,
            "in %s, `%s` sees only the rows of one run, and the query needs rows of other runs to give them.",
            suspect->name, origin.text);
        finding_at_sql(diagnosis, finding, &rendered, origin.start);
        finding_fix(diagnosis, finding, READ_WHOLE_PARTITIONS);
    }
}
