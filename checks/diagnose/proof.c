#include "checks/diagnose/proof.h"

#include "checks/diagnose/lost.h"

enum {
    MOST_BATCHES_TO_VERIFY = 5000
};

static void keep_mend(Diagnosis *diagnosis, Finding *finding, const Variant *variant)
{
    Lab *lab = diagnosis->lab;
    const Vertex *model = variant->version->vertex;
    if (diagnosis->severity != SEVERITY_ERROR || variant->version != lab->microbatch.version) {
        return;
    }
    Mend mend = {.finding = (size_t)(finding - diagnosis->model->findings.items)};
    for (size_t i = 0; i < variant->plan.edits.count; i++) {
        const Edit *edit = &variant->plan.edits.items[i];
        const Edit *planned = plan_input_edit(&lab->played->plan, edit->kind, model, edit->input);
        if (edit->model == model && !(planned && planned->number == edit->number)) {
            LIST_PUSH(lab->arena, &mend.edits, *edit);
        }
    }
    for (size_t i = 0; i < variant->plan.events.count; i++) {
        if (variant->plan.events.items[i].kind == EVENT_BACKFILL) {
            LIST_PUSH(lab->arena, &mend.backfills, variant->plan.events.items[i].batches);
        }
    }
    LIST_PUSH(lab->arena, diagnosis->mends, mend);
}

/* A comparison reads little but the days that differ. */
static int64_t rows_changed(Lab *lab, const char *before, const char *after)
{
    CompareOptions options = {.event_time = lab->event_time, .timeless = !lab->event_time};
    ModelReport compared = {0};
    ComparePlan plan;
    if (lab->failed || !lab_check(lab, compare_plan(lab->arena, lab->db, before, after, &options, &plan, &lab->err))) {
        return 0;
    }
    plan.second = lab->replay->second;
    return lab_check(lab, compare_run(lab->arena, lab->db, &plan, &compared, &lab->err))
               ? compared.comparison->only_in_legacy + compared.comparison->only_in_microbatch
               : 0;
}

/* What a fix does to rows other than those that it is for. */
typedef struct {
    int64_t broken;    /* the suspect had their key as its query gives it, and no longer has */
    int64_t gone;      /* both versions hold them, as with history that the source has lost */
    int64_t corrected; /* both versions have them wrong, so they will differ */
} SideEffects;

static SideEffects side_effects(Diagnosis *diagnosis, const Suspect *suspect, const char *after)
{
    Lab *lab = diagnosis->lab;
    const Ledger *ledger = &diagnosis->ledger;
    const Suspect *other = suspect_other(diagnosis, suspect);
    const char *tables[] = {suspect->mended, after, suspect_reference_table(diagnosis, suspect), other->table};
    Strings parts = {0};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        Side shape = suspect_shape_of(diagnosis, i == 3 ? other : suspect, tables[i]);
        strings_addf(lab->arena, &parts,
                     "select %s as bp_key, %s as bp_row, %d as bp_before, %d as bp_after, %d as bp_right, %d as "
                     "bp_other from %s",
                     ledger_key_id(ledger, shape), ledger_row_id(ledger, shape), i == 0, i == 1, i == 2, i == 3,
                     tables[i]);
    }
    Rows rows = lab_query(
        lab,
        lab_text(lab,
                 "select sum(case when bp_was_wrong = 0 then bp_moved else 0 end), sum(case when bp_was_wrong > 0 "
                 "and bp_differed = 0 then bp_gone else 0 end), sum(case when bp_was_wrong > 0 and bp_differed = 0 "
                 "then bp_moved else 0 end) from (select sum(abs(b - r)) as bp_was_wrong, sum(abs(b - o)) as "
                 "bp_differed, sum(abs(a - b)) as bp_moved, case when sum(a) < %s then sum(b) - sum(a) else 0 end as "
                 "bp_gone from (select bp_key, sum(bp_before) as b, sum(bp_after) as a, sum(bp_right) as r, "
                 "sum(bp_other) as o from (%s) as t group by bp_key, bp_row) as t group by bp_key) as t",
                 ledger->key.count ? "1" : "sum(b)", strings_join(lab->arena, parts, " union all ")));
    return rows.count ? (SideEffects){rows_integer(&rows, 0, 0), rows_integer(&rows, 0, 1), rows_integer(&rows, 0, 2)}
                      : (SideEffects){0};
}

/* The model as it is written, with what the variant has beyond the suspect's own. */
static Variant fix_alone(Lab *lab, const Suspect *suspect, const Variant *variant)
{
    Plan plan = lab_as_written(lab, variant->version).plan;
    plan.events = variant->plan.events;
    for (size_t i = 0; i < variant->plan.edits.count; i++) {
        const Edit *edit = &variant->plan.edits.items[i];
        plan = plan_has_edit(&suspect->variant.plan, edit) ? plan : plan_with(lab->arena, plan, *edit);
    }
    return variant_under(*variant, plan);
}

void finding_proven(Diagnosis *diagnosis, Finding *finding, const Suspect *suspect, const Variant *variant)
{
    Lab *lab = diagnosis->lab;
    Suspect written = *suspect;
    written.variant = lab_as_written(lab, variant->version);
    written.mended = lab_replay(lab, &written.variant).sql;
    Variant alone = fix_alone(lab, suspect, variant);
    const char *after = lab_replay(lab, &alone).sql;
    bool has_other_faults = !text_equal(suspect->mended, written.mended);
    int64_t left = has_other_faults ? finding_left_by(diagnosis, &written, &alone) : 0;
    SideEffects effects = !left && rows_changed(lab, written.mended, after) > finding->rows
                              ? side_effects(diagnosis, &written, after)
                              : (SideEffects){0};
    if (lab->failed) {
        return;
    }
    if (left) {
        finding->fix.text =
            lab_text(lab, "%s That fixes these rows only once the model's other faults are fixed.", finding->fix.text);
    } else if (effects.broken || effects.gone) {
        finding->fix.text = lab_text(
            lab,
            effects.broken
                ? "%s That fixes these rows, but in a replay with it %s went wrong."
                : "%s That fixes these rows, but it removes %s that both versions hold and the query no longer gives.",
            finding->fix.text, text_count(lab->arena, effects.broken ? effects.broken : effects.gone, "other row"));
        finding_fact(diagnosis, finding, "rows_broken_by_fix", datum_integer(effects.broken + effects.gone));
    } else {
        if (effects.corrected && diagnosis->severity == SEVERITY_ERROR) {
            finding->fix.text =
                lab_text(lab, "%s It also changes rows that both versions get wrong, so %s will then differ.",
                         finding->fix.text, text_count(lab->arena, effects.corrected, "other row"));
        }
        finding->fix.verified = true;
        keep_mend(diagnosis, finding, &alone);
    }
}

/* SQL for whether a wrong row gives way to another wrong one with its key. The claim does not show that where it lacks
 * the right one, as when the other version lacks it too. */
static const char *is_replaced_wrongly(Diagnosis *diagnosis, const Suspect *suspect, const Variant *variant)
{
    Ledger *ledger = &diagnosis->ledger;
    int64_t surplus = ledger->taken.legacy - ledger->taken.microbatch;
    if (!ledger->key.count || (suspect->shape == SIDE_LEGACY ? surplus : -surplus) <= 0) {
        return "1 = 0";
    }
    const char *after = lab_replay(diagnosis->lab, variant).sql;
    const char *reference = suspect_reference_table(diagnosis, suspect);
    const char *wrong = ledger_partners_missing(ledger, after, reference, suspect->shape);
    return lab_text(diagnosis->lab, "%s > 0 and %s > 0 and %s > 0", suspect->sign, wrong,
                    ledger_partners_missing(ledger, after, suspect->mended, suspect->shape));
}

int64_t finding_left_by(Diagnosis *diagnosis, const Suspect *suspect, const Variant *variant)
{
    Lab *lab = diagnosis->lab;
    const char *mended = suspect_moved_by(diagnosis, suspect, variant);
    if (lost_are_keyed(diagnosis)) {
        mended = lost_or_else(diagnosis, suspect_matches(diagnosis, suspect, lab_replay(lab, variant).sql, MATCH_KEY),
                              mended);
    }
    const char *left = amount_where(
        lab, lab_text(lab, "%s < bp_claim or %s", mended, is_replaced_wrongly(diagnosis, suspect, variant)),
        "bp_claim");
    Rows rows = ledger_claimed(&diagnosis->ledger, lab_text(lab, "sum(%s)", left), "");
    return rows.count ? rows_integer(&rows, 0, 0) : -1;
}

/* That each take a query of their own. */
static int64_t more_batches(const Suspect *suspect, const Variant *variant)
{
    const Vertex *model = variant->version->vertex;
    return journal_log(&suspect->played->journal, model)->spans
               ? 0
               : plan_batches(&variant->plan, model) - plan_batches(&suspect->variant.plan, model);
}

bool finding_can_verify(const Suspect *suspect, const Variant *variant)
{
    return more_batches(suspect, variant) <= MOST_BATCHES_TO_VERIFY;
}

void finding_verify(Diagnosis *diagnosis, Finding *finding, const Suspect *suspect, const Variant *variant)
{
    Lab *lab = diagnosis->lab;
    int64_t more = more_batches(suspect, variant);
    if (more > MOST_BATCHES_TO_VERIFY) {
        finding->fix.text = lab_text(lab, "%s This fix was not replayed, as it takes %s more batches.",
                                     finding->fix.text, text_number(lab->arena, more));
        return;
    }
    int64_t remaining = finding_left_by(diagnosis, suspect, variant);
    if (remaining < 0) {
        return;
    }
    if (remaining) {
        finding->fix.text = lab_text(lab, "%s In a replay with this fix, %s of these rows still differed.",
                                     finding->fix.text, text_number(lab->arena, remaining));
        return;
    }
    finding_proven(diagnosis, finding, suspect, variant);
}
