#include "checks/diagnose/causes/list.h"
#include "dbt/batch.h"

void cause_begin(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    if (lab->cutover != NO_INSTANT && vertex_takes_over(suspect->variant.version->vertex)) {
        return; /* it never had a first build */
    }
    Instant start = suspect_span(diagnosis, suspect).start;
    const char *upstream = suspect_cut_off_by(diagnosis, suspect, (Window){start, LATEST_CUT});
    const char *amount = lab_text(lab, "(case when %s < 0 and bp_event < %lld then %s else %s end)", suspect->sign,
                                  epoch_of(start), suspect_blame(diagnosis, suspect), upstream);
    Finding *finding = finding_claim(diagnosis, suspect, "begin", amount);
    if (!finding) {
        return;
    }
    const Edit *left_out = plan_edit(&suspect->variant.plan, EDIT_LEAVE_OUT, NULL);
    const char *begin =
        instant_brief(lab->arena, left_out && left_out->window.start < start ? left_out->window.start : start);
    finding_because(diagnosis, finding, "they come from before begin=%s, where the first batch of %s starts.", begin,
                    suspect->name);
    finding_fact(diagnosis, finding, "begin", datum_text(begin));
    finding_at_word(finding, suspect, "begin");
    Window range;
    if (!finding_range(diagnosis, &range) || range.start >= start || range.start < EARLIEST_CUT) {
        finding_fix(diagnosis, finding,
                    "Set begin to the oldest event time of the model's inputs. " FULL_REFRESH_CAUTION);
        return;
    }
    Instant oldest = period_shift(suspect->variant.config.batch_size, range.start, 0);
    Variant earlier = variant_with(lab, suspect->variant, (Edit){EDIT_BEGIN, .number = oldest});
    const char *proposed = instant_brief(lab->arena, oldest);
    finding_fact(diagnosis, finding, "oldest", datum_text(instant_iso(lab->arena, range.start)));
    finding_fix(diagnosis, finding,
                "Set begin='%s' before the first build, or keep the existing table. " FULL_REFRESH_CAUTION, proposed);
    facts_add(lab->arena, &finding->fix.config, "begin", datum_text(proposed));
    finding_verify(diagnosis, finding, suspect, &earlier);
}
