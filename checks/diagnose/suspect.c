#include "checks/diagnose/diagnosis.h"
#include "dbt/batch.h"

Side suspect_shape_of(const Diagnosis *diagnosis, const Suspect *suspect, const char *table)
{
    return text_equal(table, diagnosis->lab->full_refresh.sql) ? SIDE_LEGACY : suspect->shape;
}

const char *suspect_matches(Diagnosis *diagnosis, const Suspect *suspect, const char *table, Match match)
{
    return ledger_measure(&diagnosis->ledger, table, suspect_shape_of(diagnosis, suspect, table), match, false).count;
}

const char *suspect_count(Diagnosis *diagnosis, const Suspect *suspect, const char *table)
{
    return suspect_matches(diagnosis, suspect, table, MATCH_ROW);
}

static Built unbatched(Diagnosis *diagnosis, const Suspect *suspect)
{
    Variant unchanged = lab_as_written(diagnosis->lab, suspect->variant.version);
    return lab_unbatched(diagnosis->lab, &unchanged, NULL);
}

const char *suspect_reference_table(Diagnosis *diagnosis, const Suspect *suspect)
{
    return unbatched(diagnosis, suspect).sql;
}

const char *suspect_reference(Diagnosis *diagnosis, const Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Built reference = unbatched(diagnosis, suspect);
    const char *count = suspect_count(diagnosis, suspect, reference.sql);
    if (!reference.as_one_batch) {
        return count;
    }
    /* Such a build says nothing of the rows outside its one batch. */
    Window span = suspect_span(diagnosis, suspect);
    return lab_text(lab, "(case when bp_event >= %lld and bp_event < %lld then %s else %s end)", epoch_of(span.start),
                    epoch_of(span.end), count, suspect_count(diagnosis, suspect, lab->full_refresh.sql));
}

const char *suspect_excess(Diagnosis *diagnosis, const Suspect *suspect, const char *from, const char *to)
{
    return lab_text(diagnosis->lab, "(%s * (%s - %s))", suspect->sign, from, to);
}

const char *suspect_blame(Diagnosis *diagnosis, const Suspect *suspect)
{
    const char *held = suspect_count(diagnosis, suspect, suspect->table);
    const char *excess = suspect_excess(diagnosis, suspect, held, suspect_reference(diagnosis, suspect));
    return lab_text(diagnosis->lab, "(%s - %s)", excess, suspect->shape == SIDE_LEGACY ? "bp_legacy" : "bp_microbatch");
}

const char *suspect_blame_where(Diagnosis *diagnosis, const Suspect *suspect, const char *condition)
{
    return amount_where(diagnosis->lab, condition, suspect_blame(diagnosis, suspect));
}

const char *suspect_moved_by(Diagnosis *diagnosis, const Suspect *suspect, const Variant *variant)
{
    const char *before = suspect_count(diagnosis, suspect, suspect->mended);
    const char *after = suspect_count(diagnosis, suspect, lab_replay(diagnosis->lab, variant).sql);
    return suspect_excess(diagnosis, suspect, before, after);
}

const char *suspect_mended_by(Diagnosis *diagnosis, const Suspect *suspect, const Variant *variant)
{
    const char *moved = suspect_moved_by(diagnosis, suspect, variant);
    return amount_least(diagnosis->lab, suspect_blame(diagnosis, suspect), moved);
}

Measure suspect_batches(Diagnosis *diagnosis, const Suspect *suspect)
{
    Built batches = lab_batch_by_batch(diagnosis->lab, &suspect->variant, diagnosis->ledger.times);
    return ledger_measure(&diagnosis->ledger, batches.sql, suspect->shape, MATCH_ROW, true);
}

const char *suspect_batching_blame(Diagnosis *diagnosis, const Suspect *suspect)
{
    const char *batched = suspect_batches(diagnosis, suspect).count;
    const char *excess = suspect_excess(diagnosis, suspect, batched, suspect_reference(diagnosis, suspect));
    return amount_least(diagnosis->lab, suspect_blame(diagnosis, suspect), excess);
}

const char *suspect_cut_off_by(Diagnosis *diagnosis, const Suspect *suspect, Window cut)
{
    Lab *lab = diagnosis->lab;
    Window span = suspect_span(diagnosis, suspect);
    const char *blame = suspect_batching_blame(diagnosis, suspect);
    /* Rows whose own time is out of reach need no experiment. */
    const char *inside =
        lab_text(lab, "bp_event >= %lld and bp_event < %lld", epoch_of(span.start), epoch_of(span.end));
    if (!ledger_count(&diagnosis->ledger, amount_where(lab, inside, blame)) ||
        unbatched(diagnosis, suspect).as_one_batch) {
        return "0";
    }
    Variant drivers_cut = suspect->variant;
    Edges parents = drivers_cut.version->vertex->parents;
    for (size_t i = 0; i < parents.count; i++) {
        if (!version_input(drivers_cut.version, parents.items[i].vertex)->driving) {
            drivers_cut = variant_with(lab, drivers_cut, (Edit){EDIT_UNFILTERED, .input = parents.items[i].vertex});
        }
    }
    const char *whole = suspect_count(diagnosis, suspect, lab_unbatched(lab, &drivers_cut, &cut).sql);
    const char *batched = suspect_batches(diagnosis, suspect).count;
    /* Both may lack a row and yet give different ones in its place. */
    const char *rivals = ledger_partners(&diagnosis->ledger, lab_text(lab, "%s > %s", batched, whole));
    return amount_where(lab, lab_text(lab, "%s = %s and %s = 0", whole, batched, rivals), blame);
}

void suspect_adopt(Diagnosis *diagnosis, Suspect *suspect, const Variant *variant)
{
    Built built = lab_replay(diagnosis->lab, variant);
    if (!diagnosis->lab->failed) {
        suspect->variant = *variant;
        suspect->mended = built.sql;
        suspect->played = built.playback;
    }
}

const ModelRun *suspect_run(const Suspect *suspect, Instant at)
{
    return journal_run(&suspect->played->journal, suspect->variant.version->vertex, at);
}

Window suspect_span(const Diagnosis *diagnosis, const Suspect *suspect)
{
    return variant_span(&suspect->variant, diagnosis->lab->last_run, true);
}

Rendered suspect_rendered(Diagnosis *diagnosis, const Suspect *suspect, const Variant *variant)
{
    Lab *lab = diagnosis->lab;
    Moment moment = lab_moment(lab, variant, lab->last_run);
    Window batch = {0};
    if (variant->config.microbatch) {
        batch = batch_at(variant->config.batch_size, variant_span(variant, moment.now, false), 0);
        moment.batch = moment.filter = &batch;
    }
    moment.full_refresh = false;
    moment.this_exists = true;
    moment.this_sql = suspect->table;
    Rendered rendered;
    lab_model_query(lab, moment, &rendered);
    return rendered;
}
