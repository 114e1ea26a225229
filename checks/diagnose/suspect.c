#include "checks/diagnose/diagnosis.h"
#include "dbt/batch.h"

const Suspect *suspect_other(const Diagnosis *diagnosis, const Suspect *suspect)
{
    return suspect->shape == SIDE_LEGACY ? &diagnosis->microbatch : &diagnosis->legacy;
}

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

void narrow_to_shared_strays(Diagnosis *diagnosis)
{
    const char *refreshed = suspect_count(diagnosis, &diagnosis->legacy, diagnosis->lab->full_refresh.sql);
    const char *legacy = suspect_count(diagnosis, &diagnosis->legacy, diagnosis->search->plan->legacy);
    ledger_narrow(&diagnosis->ledger, suspect_excess(diagnosis, &diagnosis->legacy, refreshed, legacy));
}

const char *amount_alike(Diagnosis *diagnosis)
{
    Lab *lab = diagnosis->lab;
    if (diagnosis->severity == SEVERITY_ERROR) {
        return lab_text(lab, "(bp_open - %s)", amount_unpaired(&diagnosis->ledger, diagnosis->ledger.row));
    }
    /* The ledger of what both versions get wrong lacks a row's other form, where each has one of its own. */
    const char *first = suspect_count(diagnosis, &diagnosis->legacy, diagnosis->legacy.table);
    const char *second = suspect_count(diagnosis, &diagnosis->microbatch, diagnosis->microbatch.table);
    const char *surplus = suspect_excess(diagnosis, &diagnosis->legacy, first, second);
    return lab_text(lab, "(bp_open - %s)", amount_where(lab, lab_text(lab, "%s > 0", surplus), surplus));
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

bool suspect_has_blame(Diagnosis *diagnosis, const Suspect *suspect, int sign)
{
    const char *condition = lab_text(diagnosis->lab, "%s = %d", suspect->sign, sign);
    return ledger_count(&diagnosis->ledger, suspect_blame_where(diagnosis, suspect, condition)) > 0;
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
        suspect->watermarks = NULL;
    }
}

const ModelRun *suspect_run(const Suspect *suspect, Instant at)
{
    return journal_run(&suspect->played->journal, suspect->variant.version->vertex, at);
}

bool suspect_merges(const Diagnosis *diagnosis, const Suspect *suspect)
{
    return strategy_merges_by_key(diagnosis->lab->warehouse, &suspect->variant.config);
}

bool suspect_has_ledger_key(const Diagnosis *diagnosis, const Suspect *suspect)
{
    const Ledger *ledger = &diagnosis->ledger;
    Strings own = suspect->variant.config.unique_key;
    bool same = own.count == ledger->key.count;
    for (size_t i = 0; same && i < own.count; i++) {
        Columns one = {&ledger->plan->shared.items[ledger->key.items[i]].legacy, 1, 0};
        same = false;
        for (size_t k = 0; k < own.count; k++) {
            same = same || columns_find(one, own.items[k]);
        }
    }
    return same;
}

bool suspect_grain(Diagnosis *diagnosis, const Suspect *suspect, Period *out)
{
    enum {
        MOST_TIMES = 2000
    };
    Lab *lab = diagnosis->lab;
    const char *reference = suspect_reference_table(diagnosis, suspect);
    const char *event = ledger_event(&diagnosis->ledger, suspect_shape_of(diagnosis, suspect, reference));
    Rows times = lab_query(lab, lab_text(lab, "select distinct %s from %s where abs(%s) < %lld limit %d", event,
                                         reference, event, (long long)SQL_EPOCH_INFINITY, MOST_TIMES));
    *out = PERIOD_YEAR;
    for (size_t i = 0; i < times.count; i++) {
        Instant time = rows_integer(&times, i, 0) * SECOND;
        while (period_shift(*out, time, 0) != time) {
            if (*out == PERIOD_HOUR) {
                return false;
            }
            *out = (Period)(*out - 1);
        }
    }
    return times.count > 0;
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

const char *suspect_whole_query(Diagnosis *diagnosis, const Suspect *suspect, Rendered *rendered)
{
    Lab *lab = diagnosis->lab;
    Variant variant = lab_as_written(lab, suspect->variant.version);
    Moment moment = lab_moment(lab, &variant, lab->last_run);
    Window whole = {0};
    if (unbatched(diagnosis, suspect).as_one_batch) {
        whole = variant_span(&variant, moment.now, true);
        moment.batch = &whole;
    }
    return lab_model_query(lab, moment, rendered);
}
