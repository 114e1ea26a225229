#include "checks/diagnose/causes/list.h"

void cause_kept_column(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const ModelConfig *config = &suspect->variant.config;
    const char *setting = config->merge_update_columns.count    ? "merge_update_columns"
                          : config->merge_exclude_columns.count ? "merge_exclude_columns"
                                                                : NULL;
    if (!setting || strategy_method(lab->warehouse, config) != METHOD_MERGE) {
        return;
    }
    Variant updating = variant_with(lab, suspect->variant, (Edit){.kind = EDIT_ALL_COLUMNS});
    Finding *finding = finding_claim_kind(diagnosis, suspect, "stale_update", "kept_column",
                                          suspect_mended_by(diagnosis, suspect, &updating));
    if (finding) {
        Strings columns = finding_changed_columns(diagnosis, finding);
        finding_because(diagnosis, finding, "%s tells the merge of %s to keep the first value of %s.", setting,
                        suspect->name, columns.count ? strings_join(lab->arena, columns, " and ") : "a column");
        finding_at_word(finding, suspect, setting);
        /* It is so on purpose, and thus no fault that the other version corrects. */
        finding->fix.text =
            lab_text(lab,
                     "If the first value is wanted, both versions have to keep it: by the same %s where they merge, or "
                     "else in the query. If not, remove the setting, or leave the column out with --ignore-column.",
                     setting);
    }
    suspect_adopt(diagnosis, suspect, &updating);
}
