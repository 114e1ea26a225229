#include "checks/diagnose/causes/list.h"

static Finding *claim(Diagnosis *diagnosis, const Suspect *blamed, const char *kind, const char *amount)
{
    Finding *finding = finding_claim_kind(diagnosis, blamed, "deduplication", kind, amount);
    if (finding) {
        finding_fact(diagnosis, finding, "key", datum_texts(key_names(diagnosis)));
        finding_at_word(finding, blamed, "unique_key");
    }
    return finding;
}

static const char *key_text(Diagnosis *diagnosis)
{
    Strings names = key_names(diagnosis);
    return names.count ? strings_join(diagnosis->lab->arena, names, ", ") : "row";
}

static void null_keys(Diagnosis *diagnosis, const Suspect *suspect, const char *copies)
{
    Lab *lab = diagnosis->lab;
    Strings key = suspect->variant.config.unique_key;
    const char *has_null = "bp_null_key";
    if (!suspect_has_ledger_key(diagnosis, suspect)) {
        has_null = suspect_count(diagnosis, suspect,
                                 lab_text(lab, "(select * from %s where (%s) is null) as t", suspect->mended,
                                          strings_join(lab->arena, key, ") is null or (")));
    }
    Finding *finding =
        claim(diagnosis, suspect, "null_key", amount_where(lab, lab_text(lab, "%s > 0", has_null), copies));
    if (finding) {
        finding_because(diagnosis, finding,
                        "a NULL in the key (%s) never matches, so %s inserts them again at every run that reads them.",
                        strings_join(lab->arena, key, ", "), suspect->name);
        finding_fix(diagnosis, finding,
                    "Use a key that is never NULL: coalesce its parts, or hash them into a surrogate key.");
    }
}

static void narrow_predicates(Diagnosis *diagnosis, Suspect *suspect, const char *copies)
{
    Variant wide = variant_with(diagnosis->lab, suspect->variant, (Edit){.kind = EDIT_NO_PREDICATES});
    const char *amount = amount_least(diagnosis->lab, copies, suspect_mended_by(diagnosis, suspect, &wide));
    Finding *finding = claim(diagnosis, suspect, "narrow_predicate", amount);
    if (finding) {
        finding_because(diagnosis, finding,
                        "the incremental_predicates of %s hide rows that it reads again, so it inserts second copies.",
                        suspect->name);
        finding_fact(diagnosis, finding, "predicates", datum_texts(suspect->variant.config.predicates));
        finding_at_word(finding, suspect, "predicates");
        finding_fix(diagnosis, finding, "Remove incremental_predicates, or widen them to all that a run reads.");
        facts_add(diagnosis->lab->arena, &finding->fix.config, "incremental_predicates", datum_texts((Strings){0}));
        finding_proven(diagnosis, finding, suspect, &wide);
        suspect_adopt(diagnosis, suspect, &wide);
    }
}

static const char *how_to_replace(const Diagnosis *diagnosis, const Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const ModelConfig *config = &suspect->variant.config;
    if (suspect_merges(diagnosis, suspect)) {
        return lab_text(lab, "Its unique_key (%s) did not match the earlier rows. Make the query give each key once.",
                        strings_join(lab->arena, config->unique_key, ", "));
    }
    if (config->microbatch) {
        return "Make each batch select only rows whose event time lies in its window, so that its next run replaces "
               "them.";
    }
    if (config->unique_key.count) {
        return lab_text(lab, "Its strategy, %s, ignores unique_key. Choose one that merges.",
                        strategy_name(lab->warehouse, config));
    }
    WriteMethod method = strategy_method(lab->warehouse, config);
    return method == METHOD_MERGE || method == METHOD_DELETE_KEYS ? "Give it a unique_key."
                                                                  : "Give it a unique_key and a strategy that merges.";
}

/* The blame where the suspect holds a key more often than its own query gives it. */
static const char *count_copies(Diagnosis *diagnosis, const Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    const char *held = suspect_count(diagnosis, suspect, suspect->mended);
    const char *repeated = lab_text(lab, "%s > 1", held);
    if (ledger->key.count) {
        const char *keys = suspect_matches(diagnosis, suspect, suspect->mended, MATCH_KEY);
        const char *given = suspect_matches(diagnosis, suspect, suspect_reference_table(diagnosis, suspect), MATCH_KEY);
        const char *named = ledger_partners(
            ledger, lab_text(lab, "%s > 0 and bp_open = 0 and %s > 0", suspect->sign, held)); /* by an earlier cause */
        repeated = lab_text(lab, "(%s or %s - %s > 1 and %s - %s > %s)", repeated, keys, named, keys, named, given);
    }
    return suspect_blame_where(diagnosis, suspect, lab_text(lab, "%s > 0 and %s", suspect->sign, repeated));
}

static void extra_copies(Diagnosis *diagnosis, Suspect *suspect)
{
    if (!suspect_has_blame(diagnosis, suspect, 1)) {
        return;
    }
    const char *copies = count_copies(diagnosis, suspect);
    if (suspect_merges(diagnosis, suspect)) {
        null_keys(diagnosis, suspect, copies);
    }
    if (suspect->variant.config.predicates.count && ledger_count(&diagnosis->ledger, copies)) {
        narrow_predicates(diagnosis, suspect, copies);
        copies = count_copies(diagnosis, suspect);
    }
    Finding *finding = claim(diagnosis, suspect, "inserted_again", copies);
    if (finding) {
        finding_because(
            diagnosis, finding,
            "%s holds the same %s more than once: it inserted rows again without replacing the earlier ones.",
            suspect->name, key_text(diagnosis));
        finding_fix(diagnosis, finding, "%s", how_to_replace(diagnosis, suspect));
    }
}

/* The query gives a key twice, and the suspect's merge kept one. The fault lies with whoever holds both. */
static void absorbed_copies(Diagnosis *diagnosis, const Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const Suspect *other = suspect_other(diagnosis, suspect);
    const char *held = suspect_matches(diagnosis, suspect, suspect->mended, MATCH_KEY);
    const char *given = suspect_matches(diagnosis, suspect, suspect_reference_table(diagnosis, suspect), MATCH_KEY);
    const char *absorbed =
        lab_text(lab, "%s < 0 and bp_null_key = 0 and %s > 0 and %s > 1", suspect->sign, held, given);
    bool between_versions = diagnosis->severity == SEVERITY_ERROR;
    Finding *finding = claim(diagnosis, suspect, "resent_row", suspect_blame_where(diagnosis, suspect, absorbed));
    if (finding) {
        finding_blame(diagnosis, finding, between_versions ? other : suspect);
        finding_at_word(finding, between_versions ? other : suspect, "config");
        finding_because(diagnosis, finding,
                        "the query gives the same %s more than once: the unique_key of %s removes the duplicates, and "
                        "%s keeps them.",
                        key_text(diagnosis), suspect->name, between_versions ? other->name : "a full refresh");
        finding->fix.text = lab_text(
            lab,
            "Remove the duplicates in the query, such as by row_number() over (partition by %s order by the load time "
            "desc) = 1. Under microbatch that works only if the duplicates have the same event time.",
            key_text(diagnosis));
    }
}

void cause_deduplication(Diagnosis *diagnosis, Suspect *suspect)
{
    extra_copies(diagnosis, suspect);
    if (diagnosis->reference_repeats_key && suspect_merges(diagnosis, suspect)) {
        absorbed_copies(diagnosis, suspect);
    }
}
