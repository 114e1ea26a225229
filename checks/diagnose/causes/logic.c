#include "checks/diagnose/causes/list.h"
#include "dbt/changes/shape.h"

/* Then the full refresh holds one window only, and says little of what the legacy model's runs build. */
static bool window_cuts_full_refresh(Diagnosis *diagnosis)
{
    Variant legacy = diagnosis->lab->legacy;
    Variant microbatch = diagnosis->lab->microbatch;
    return diagnosis->model->comparison->legacy_stray.extra && !diagnosis->volatile_columns.count &&
           lab_reads_clock(diagnosis->lab, &legacy) && !lab_reads_clock(diagnosis->lab, &microbatch);
}

static const char *hooks_text(Lab *lab, const Variant *variant)
{
    const ModelConfig *config = &variant->config;
    return lab_text(lab, "%s\n%s\n%s", strings_join(lab->arena, config->pre_hooks, ";"),
                    strings_join(lab->arena, config->post_hooks, ";"), config->sql_header ? config->sql_header : "");
}

/* The builds that disagree ran their hooks too. */
static bool only_hooks_differ(Diagnosis *diagnosis, const Rendered *old, const Rendered *new)
{
    Lab *lab = diagnosis->lab;
    const Lexicon *lexicon = &lab->sql.dialect->lexicon;
    return !diagnosis->parents_differ &&
           text_equal(shape_of_sql(lab->arena, lexicon, old->sql), shape_of_sql(lab->arena, lexicon, new->sql));
}

static const char *logic_amount(Diagnosis *diagnosis)
{
    const Suspect *legacy = &diagnosis->legacy;
    const Suspect *microbatch = &diagnosis->microbatch;
    if (text_equal(suspect_reference_table(diagnosis, legacy), suspect_reference_table(diagnosis, microbatch))) {
        return "0";
    }
    const char *first = suspect_reference(diagnosis, legacy);
    const char *amount = suspect_excess(diagnosis, legacy, first, suspect_reference(diagnosis, microbatch));
    return diagnosis->ties_hide_logic
               ? lab_text(diagnosis->lab, "%s + %s",
                          amount_where(diagnosis->lab, lab_text(diagnosis->lab, "%s > 0", amount), amount),
                          amount_alike(diagnosis))
               : amount;
}

int64_t logic_count(Diagnosis *diagnosis)
{
    return ledger_count(&diagnosis->ledger, logic_amount(diagnosis));
}

void cause_logic(Diagnosis *diagnosis)
{
    Lab *lab = diagnosis->lab;
    const Suspect *legacy = &diagnosis->legacy;
    const Suspect *microbatch = &diagnosis->microbatch;
    Finding *finding = finding_claim(diagnosis, NULL, "logic", logic_amount(diagnosis));
    if (!finding) {
        return;
    }
    finding_blame(diagnosis, finding, microbatch);
    Strings columns = finding_changed_columns(diagnosis, finding);
    Rendered old;
    Rendered new;
    suspect_whole_query(diagnosis, legacy, &old);
    suspect_whole_query(diagnosis, microbatch, &new);
    bool hooks_differ = !text_equal(hooks_text(lab, &lab->legacy), hooks_text(lab, &lab->microbatch));
    if (hooks_differ && only_hooks_differ(diagnosis, &old, &new)) {
        finding_because(diagnosis, finding,
                        "the two versions have the same query, but different hooks or a different sql_header.");
        finding_fix(diagnosis, finding, "Give both the same hooks, or accept the change if it is meant.");
        finding_at_word(finding, microbatch, "hook");
        return;
    }
    finding_because(diagnosis, finding, "the two queries%s disagree even without batches, %s%s%s.",
                    hooks_differ ? ", each with its own hooks," : "",
                    diagnosis->parents_differ ? "each on its own parents, which have changed too" : "on the same input",
                    columns.count ? ", in " : "", strings_join(lab->arena, columns, ", "));
    if (diagnosis->ties_hide_logic) {
        finding->message =
            lab_text(lab, "%s Ties in the row order also affect %s, but no order makes the two queries agree.",
                     finding->message, strings_join(lab->arena, diagnosis->swaying_columns, " and "));
    }
    if (finding->lost_rows) {
        finding->message = lab_text(lab, "%s The rewrite lacks %s altogether.", finding->message,
                                    text_count(lab->arena, finding->lost_rows, "row"));
    }
    finding_fix(diagnosis, finding, "%s `batchproof render` shows each one's SQL.",
                window_cuts_full_refresh(diagnosis)
                    ? "The old query filters by the current time even in a full refresh, so a full refresh lacks rows "
                      "that its runs wrote. If that filter is outside is_incremental(), put it inside and replay again."
                    : "No config fixes this. Make the two queries agree, or accept the change if it is meant.");
    finding_at_divergence(diagnosis, finding, &new, &old);
}
