#include "checks/diagnose/causes/list.h"

void cause_leftover_filter(Diagnosis *diagnosis, Suspect *suspect)
{
    Variant without = variant_with(diagnosis->lab, suspect->variant, (Edit){.kind = EDIT_NEVER_INCREMENTAL});
    Rendered guarded = suspect_rendered(diagnosis, suspect, &suspect->variant);
    Rendered plain = suspect_rendered(diagnosis, suspect, &without);
    if (text_equal(guarded.sql, plain.sql)) {
        return;
    }
    Finding *finding =
        finding_claim(diagnosis, suspect, "leftover_filter", suspect_mended_by(diagnosis, suspect, &without));
    const Suspect faulty = *suspect;
    suspect_adopt(diagnosis, suspect, &without);
    if (!finding) {
        return;
    }
    finding_because(diagnosis, finding,
                    "an is_incremental() filter is still in %s, and it filters every batch a second time.",
                    suspect->name);
    finding_at_divergence(diagnosis, finding, &guarded, &plain);
    finding_fix(diagnosis, finding, "Remove the is_incremental() block: dbt filters each batch's inputs itself.");
    finding_proven(diagnosis, finding, &faulty, &without);
}
