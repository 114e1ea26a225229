/* merge_update_columns and merge_exclude_columns keep a column's first value. That is on purpose, and thus no fault
 * that the other version corrects. */
#include "checks/diagnose/causes/list.h"

/* NULL where it has neither. */
static const char *keeping_setting(const Lab *lab, const ModelConfig *config)
{
    if (strategy_method(lab->warehouse, config) != METHOD_MERGE) {
        return NULL;
    }
    return config->merge_update_columns.count    ? "merge_update_columns"
           : config->merge_exclude_columns.count ? "merge_exclude_columns"
                                                 : NULL;
}

static bool keeps(const Lab *lab, const ModelConfig *config, const char *column)
{
    bool updated = config->merge_update_columns.count ? strings_contain_folded(config->merge_update_columns, column)
                                                      : !strings_contain_folded(config->merge_exclude_columns, column);
    return keeping_setting(lab, config) && !updated;
}

/* A row that both keep alike differs from each one's query, and that must not take the blame for what else is wrong
 * with it. So those columns no longer count. */
void cause_column_kept_by_both(Diagnosis *diagnosis)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    ColumnIndexes counted = {0};
    for (size_t i = 0; i < ledger->identity.count; i++) {
        size_t index = ledger->identity.items[i];
        const char *name = ledger->plan->shared.items[index].legacy.name;
        if (column_indexes_contain(ledger->key, index) || text_equal(name, ledger->plan->legacy_time.name) ||
            !keeps(lab, &lab->legacy.config, name) || !keeps(lab, &lab->microbatch.config, name)) {
            LIST_PUSH(lab->arena, &counted, index);
        }
    }
    if (!counted.count || counted.count == ledger->identity.count) {
        return;
    }
    if (logic_count(diagnosis)) { /* it may lie in those very columns */
        return;
    }
    ColumnIndexes all = ledger->identity;
    ledger->identity = counted;
    ledger_liken(ledger, ledger->likeness);
    Finding *finding = finding_claim_kind(diagnosis, NULL, "stale_update", "kept_column", amount_alike(diagnosis));
    if (finding) {
        ledger->identity = all;
        Strings columns = finding_changed_columns(diagnosis, finding);
        ledger->identity = counted;
        finding->side = SIDE_BOTH;
        finding_because(diagnosis, finding, "both merges keep the first value of %s that they see%s.",
                        columns.count ? strings_join(lab->arena, columns, " and ") : "some columns",
                        diagnosis->severity == SEVERITY_ERROR ? ", and each saw a different value first" : "");
        finding->fix.text = "If that is meant, leave those columns out with --ignore-column.";
    }
}

void cause_kept_column(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const char *setting = keeping_setting(lab, &suspect->variant.config);
    if (!setting) {
        return;
    }
    Variant updating = variant_with(lab, suspect->variant, (Edit){.kind = EDIT_ALL_COLUMNS});
    Finding *finding = finding_claim_kind(diagnosis, suspect, "stale_update", "kept_column",
                                          suspect_mended_by(diagnosis, suspect, &updating));
    if (finding) {
        Strings columns = finding_changed_columns(diagnosis, finding);
        finding_because(diagnosis, finding, "%s tells the merge of %s to keep the first value of %s.", setting,
                        suspect->name, columns.count ? strings_join(lab->arena, columns, " and ") : "some columns");
        finding_at_word(finding, suspect, setting);
        finding->fix.text =
            lab_text(lab,
                     "If the first value is wanted, both versions have to keep it: by the same %s where they merge, or "
                     "else in the query. If not, remove the setting, or leave the column out with --ignore-column.",
                     setting);
    }
    suspect_adopt(diagnosis, suspect, &updating);
}
