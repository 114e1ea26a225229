#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/origin.h"
#include "checks/diagnose/timing.h"

static Variant with_batch_size(Diagnosis *diagnosis, const Suspect *suspect, Period size)
{
    return variant_with(diagnosis->lab, suspect->variant, (Edit){EDIT_BATCH_SIZE, .number = size});
}

static void propose_longer_batches(Diagnosis *diagnosis, Finding *finding, const Suspect *suspect, Period grain)
{
    /* The first of January starts a day, a month and a year alike, so the shortest period that mends the rows counts.
     */
    for (Period shorter = (Period)(suspect->variant.config.batch_size + 1); shorter < grain; shorter++) {
        Variant tried = with_batch_size(diagnosis, suspect, shorter);
        grain = finding_left_by(diagnosis, suspect, &tried) == 0 ? shorter : grain;
    }
    Variant longer = with_batch_size(diagnosis, suspect, grain);
    const char *name = period_name(grain);
    finding_fix(diagnosis, finding, "Set batch_size='%s', as each row of the model stands for a whole %s.", name, name);
    facts_add(diagnosis->lab->arena, &finding->fix.config, "batch_size", datum_text(name));
    finding_verify(diagnosis, finding, suspect, &longer);
}

static void explain(Diagnosis *diagnosis, Finding *finding, const Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Strings columns = finding_changed_columns(diagnosis, finding);
    Rendered rendered = suspect_rendered(diagnosis, suspect, &suspect->variant);
    Origin origin = origin_across_rows(lab->sql, rendered.sql, columns);
    if (journal_log(&suspect->played->journal, suspect->variant.version->vertex)->hook_sets_session && !origin.kind) {
        finding_because(diagnosis, finding,
                        "a pre-hook of %s changes a session setting, and dbt runs it for the first batch alone.",
                        suspect->name);
        finding_at_word(finding, suspect, "hook");
        finding_fix(
            diagnosis, finding,
            "Move the setting to sql_header, which every batch runs, or write the query so that it needs none.");
        return;
    }
    finding_because(diagnosis, finding,
                    "a window function, group or join in %s spans batches, and each batch sees only its own %s%s%s.",
                    suspect->name, period_name(suspect->variant.config.batch_size),
                    columns.count ? "; that changes " : "", strings_join(lab->arena, columns, ", "));
    if (origin.kind) {
        finding_at_sql(diagnosis, finding, &rendered, origin.start);
    }
    finding_fix(diagnosis, finding,
                "Change the SQL in one of three ways. Add the batch's period to the PARTITION BY or GROUP BY. Or move "
                "this step to a model downstream. Or read the input with .render(), and keep only the result's rows "
                "between model.batch.event_time_start and event_time_end.");
}

void cause_cross_batch(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Window span = suspect_span(diagnosis, suspect);
    /* Rows that are lost even in one long batch are out of its reach, which later causes name. */
    const char *out_of_reach =
        lab_text(lab, "(%s < 0 and (bp_event < %lld or bp_event >= %lld) or %s > 0)", suspect->sign,
                 epoch_of(span.start), epoch_of(span.end), suspect_cut_off_by(diagnosis, suspect, span));
    const char *amount =
        amount_where(lab, lab_text(lab, "not %s", out_of_reach), suspect_batching_blame(diagnosis, suspect));
    if (!ledger_count(&diagnosis->ledger, amount)) {
        return;
    }
    /* A batch's row from inputs that changed since is in no final build; but no unbatched one ever had it either. */
    const char *left_over = lab_text(lab, "%s > 0 and %s <= 0 and not %s", suspect->sign, amount, out_of_reach);
    if (ledger_count(&diagnosis->ledger, suspect_blame_where(diagnosis, suspect, left_over))) {
        amount = lab_text(lab, "(case when %s and %s = 0 then %s else %s end)", left_over,
                          timing_history(diagnosis, suspect).count, suspect_blame(diagnosis, suspect), amount);
    }
    /* A row that its own batch gets right may be overwritten by what another selects under its key. */
    const char *rivals = ledger_partners(&diagnosis->ledger, lab_text(lab, "%s > 0 and %s > 0", suspect->sign, amount));
    amount = lab_text(lab, "(case when %s < 0 and %s > 0 and not %s then %s else %s end)", suspect->sign, rivals,
                      out_of_reach, suspect_blame(diagnosis, suspect), amount);
    Period grain = PERIOD_YEAR;
    bool is_coarser = suspect_grain(diagnosis, suspect, &grain) && grain > suspect->variant.config.batch_size;
    if (is_coarser) { /* Its rows lie outside their batch, whose next run then writes them again. */
        amount = lab_text(lab, "(case when %s > 0 and %s > 0 then %s else %s end)", suspect->sign, rivals,
                          suspect_blame(diagnosis, suspect), amount);
    }
    Finding *finding = finding_claim(diagnosis, suspect, "cross_batch", amount);
    if (!finding) {
        return;
    }
    explain(diagnosis, finding, suspect);
    if (is_coarser) {
        propose_longer_batches(diagnosis, finding, suspect, grain);
    }
}
