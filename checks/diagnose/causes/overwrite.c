/* A strategy that deletes other rows than the query gives again. */
#include "checks/diagnose/causes/list.h"

/* The rows that it lacks and once wrote: they stay where it only appends. */
static const char *wiped(Diagnosis *diagnosis, const Suspect *suspect, Variant *appending)
{
    Lab *lab = diagnosis->lab;
    *appending = variant_with(lab, suspect->variant, (Edit){.kind = EDIT_APPEND});
    if (!suspect_has_blame(diagnosis, suspect, -1)) {
        return "0";
    }
    return amount_where(lab, lab_text(lab, "%s < 0", suspect->sign), suspect_mended_by(diagnosis, suspect, appending));
}

void cause_overwritten_table(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const ModelConfig *config = &suspect->variant.config;
    if (!strategy_overwrites_table(lab->arena, suspect->variant.version->vertex->home->project, lab->warehouse,
                                   config)) {
        return;
    }
    Variant appending;
    Finding *finding =
        finding_claim_kind(diagnosis, suspect, "overwrite", "whole_table", wiped(diagnosis, suspect, &appending));
    if (finding) {
        finding_because(diagnosis, finding,
                        "on %s, the %s of %s replaces the whole table at each run. They were written, and a later run "
                        "wiped them.",
                        lab->warehouse->title, strategy_name(lab->warehouse, config), suspect->name);
        finding_at_word(finding, suspect, "incremental_strategy");
        finding_fix(diagnosis, finding, "Choose a strategy that keeps the other rows.");
        suspect_adopt(diagnosis, suspect, &appending);
    }
}

/* dbt does not hold a list of partition columns against batch_size. */
void cause_shared_partitions(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const ModelConfig *config = &suspect->variant.config;
    const char *key = lab->warehouse->partitions.key;
    if (!key || warehouse_batch(lab->warehouse, config) != BATCH_REPLACES_PARTITIONS) {
        return;
    }
    Variant appending;
    Finding *finding =
        finding_claim_kind(diagnosis, suspect, "overwrite", "shared_partitions", wiped(diagnosis, suspect, &appending));
    if (finding) {
        finding_because(diagnosis, finding,
                        "on %s, a batch replaces whole partitions of %s. One batch wrote them, and a later one "
                        "replaced their partition.",
                        lab->warehouse->title,
                        strings_join(lab->arena, setting_list(lab->arena, model_setting(config, key)), ", "));
        finding_at_word(finding, suspect, key);
        finding_fix(diagnosis, finding, "Put a column in %s that holds the UTC %s of %s.", key,
                    period_name(config->batch_size), config->event_time);
    }
}

static void blame_list(Diagnosis *diagnosis, Finding *finding, const Suspect *suspect, const Variant *dynamic)
{
    finding_at_word(finding, suspect, "partitions");
    finding_fix(diagnosis, finding, "Remove `partitions`, or filter on the same list.");
    facts_add(diagnosis->lab->arena, &finding->fix.config, "partitions", datum_texts((Strings){0}));
    finding_proven(diagnosis, finding, suspect, dynamic);
}

void cause_listed_partitions(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const ModelConfig *config = &suspect->variant.config;
    if (strategy_method(lab->warehouse, config) != METHOD_OVERWRITE_PARTITIONS ||
        !setting_list(lab->arena, model_setting(config, "partitions")).count) {
        return;
    }
    Variant dynamic = variant_with(lab, suspect->variant, (Edit){.kind = EDIT_NO_PARTITION_LIST});
    const char *mended = suspect_mended_by(diagnosis, suspect, &dynamic);
    Finding *finding = finding_claim_kind(diagnosis, suspect, "deduplication", "narrow_partitions",
                                          amount_where(lab, lab_text(lab, "%s > 0", suspect->sign), mended));
    if (finding) {
        finding_because(diagnosis, finding,
                        "the `partitions` list of %s is narrower than its filter, so it inserts rows into partitions "
                        "that it does not empty first.",
                        suspect->name);
        blame_list(diagnosis, finding, suspect, &dynamic);
    }
    finding = finding_claim_kind(diagnosis, suspect, "overwrite", "listed_partitions", mended);
    if (finding) {
        finding_because(diagnosis, finding,
                        "the `partitions` list of %s covers other days than its filter, and it keeps only what lies in "
                        "both.",
                        suspect->name);
        blame_list(diagnosis, finding, suspect, &dynamic);
    }
    suspect_adopt(diagnosis, suspect, &dynamic);
}

void cause_replaced_in_part(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    WriteMethod method = strategy_method(lab->warehouse, &suspect->variant.config);
    if (method <= METHOD_MERGE || (suspect_merges(diagnosis, suspect) && suspect_has_ledger_key(diagnosis, suspect))) {
        return;
    }
    Variant appending;
    Finding *finding =
        finding_claim_kind(diagnosis, suspect, "watermark", "wiped", wiped(diagnosis, suspect, &appending));
    if (finding) {
        finding_because(diagnosis, finding,
                        "%s wrote them, and a later run replaced their key or partition with only the part of it that "
                        "its filter let through.",
                        suspect->name);
        finding_at_word(finding, suspect, "is_incremental");
        finding_fix(diagnosis, finding, "Make its filter cover all of each key or period that it replaces.");
    }
}
