#include "checks/drills/harm.h"

#include "checks/drills/tally.h"

/* A listed plan builds no table to compare, so the price allows for it. */
enum {
    STATEMENTS_TO_JUDGE = 24
};

typedef struct {
    Drillee *drillee;
    const Vertex *model;
    Plan calm;
    Plan troubled;
} Hearing;

/* NULL where the field has failed, as it does where the model does. */
static const char *table_under(Field *field, Plan plan, const Vertex *model, bool lasting)
{
    const Playback *playback = field_play(field, plan, model, lasting);
    return playback && field_check(field, playback_check(playback, model, &field->err))
               ? playback_table(field->replay, playback, model)
               : NULL;
}

/* Each model's query runs once, over the sources as the last run saw them. */
static Plan from_scratch(const Field *field, Plan plan)
{
    Vertices vertices = field->replay->graph.vertices;
    Instant last = plan_last_run(&plan);
    plan = plan_with_runs(field->arena, plan, (Instants){&last, 1, 0}, NO_INSTANT);
    plan = plan_without(field->arena, plan, EDIT_LOOKBACK);
    for (size_t i = 0; i < vertices.count; i++) {
        if (vertices.items[i]->form == FORM_INCREMENTAL) {
            plan = plan_with(field->arena, plan, (Edit){EDIT_UNBATCHED, .model = vertices.items[i]});
        }
    }
    return plan;
}

/* The same rows, built at another time and with the load times that the trouble gives them. */
static const char *restamped(const Hearing *hearing, int64_t clock_lead)
{
    Field *field = hearing->drillee->field;
    Plan plan = from_scratch(field, hearing->calm);
    bool lasting = true;
    for (size_t i = 0; i < hearing->troubled.edits.count; i++) {
        Edit edit = hearing->troubled.edits.items[i];
        if ((edit.kind == EDIT_DELAYED || edit.kind == EDIT_RESENT) && edit.number != NEVER &&
            source_stamps(field->sql, &edit.model->source).count) {
            edit.kind = EDIT_DELAYED;
            plan = plan_with(field->arena, plan, edit);
            lasting = false;
        }
    }
    return table_under(field, plan_with(field->arena, plan, (Edit){EDIT_CLOCK_LEAD, .number = clock_lead}),
                       hearing->model, lasting);
}

static Harm count_harmed(const Hearing *hearing, const char *calm, const char *troubled)
{
    Field *field = hearing->drillee->field;
    Tally tally;
    if (field_is_dry(field)) {
        field->replay->quote.unlisted += STATEMENTS_TO_JUDGE;
    } else if (!tally_open(&tally, hearing->drillee, calm, troubled)) {
        return (Harm){0};
    }
    const char *reference = table_under(field, from_scratch(field, hearing->calm), hearing->model, true);
    const char *again = restamped(hearing, DAY + SECOND);
    if (field->failed || field_is_dry(field)) {
        return (Harm){0};
    }
    /* A day shows current_date as well, unless the clock also chooses the rows. */
    if (!tally_leave_out_unsteady(&tally, reference, again) && (again = restamped(hearing, SECOND))) {
        tally_leave_out_unsteady(&tally, reference, again);
    }
    return tally_harmed(&tally, reference);
}

static Harm hear(const Hearing *hearing, const Playback **played)
{
    Field *field = hearing->drillee->field;
    const char *calm = table_under(field, hearing->calm, hearing->model, true);
    *played = field_play(field, hearing->troubled, hearing->model, false);
    if (!*played) {
        return (Harm){0};
    }
    const ModelLog *log = journal_log(&(*played)->journal, hearing->model);
    if (log->failed) {
        return (Harm){.failure = log->failure};
    }
    const char *troubled = playback_table(field->replay, *played, hearing->model);
    return text_equal(calm, troubled) ? (Harm){0} : count_harmed(hearing, calm, troubled);
}

Harm harm_of(Drillee *drillee, const Contender *contender, Plan calm, Plan troubled, const char *trouble)
{
    Field *field = drillee->field;
    const Vertex *model = contender->version->vertex;
    const Playback *played = NULL;
    Harm harm = hear(&(Hearing){drillee, model, calm, troubled}, &played);
    if (field->failed || field_is_dry(field)) {
        return harm;
    }
    const char *kept = field->keeps ? playback_table(field->replay, played, model) : NULL;
    if (kept) {
        field_check(field, scratch_keep(field->replay->scratch, &played->tables[model->index].relation, &field->err));
    }
    const Datum cells[] = {datum_text(side_name(contender->side)), datum_text(trouble),
                           datum_text(instant_iso(field->arena, plan_last_run(&troubled))),
                           harm.failure ? datum_text(NULL) : datum_integer(harm.rows), datum_text(kept)};
    for (size_t i = 0; i < drillee->plays.columns.count; i++) {
        LIST_PUSH(field->arena, &drillee->plays.cells, cells[i]);
    }
    return harm;
}

static int64_t rows_or_fail(Field *field, Harm harm)
{
    if (harm.failure && !field->failed) {
        field->err = *harm.failure;
        field->failed = true;
    }
    return harm.rows;
}

int64_t harm_rows(Drillee *drillee, const Contender *contender, Plan calm, Plan troubled, const char *trouble)
{
    return rows_or_fail(drillee->field, harm_of(drillee, contender, calm, troubled, trouble));
}

Harm harm_between(Drillee *drillee, const Contender *contender, Plan calm, Plan troubled)
{
    const Playback *played = NULL;
    Harm harm = hear(&(Hearing){drillee, contender->version->vertex, calm, troubled}, &played);
    rows_or_fail(drillee->field, harm);
    return harm;
}

bool harm_is_done(Drillee *drillee, const Contender *contender, Plan calm, Plan troubled)
{
    return harm_between(drillee, contender, calm, troubled).rows > 0 || field_is_dry(drillee->field);
}

bool harm_has_rows_for(Drillee *drillee, const Contender *contender, Plan calm, Instant since)
{
    Instants runs = plan_runs(drillee->field->arena, &calm);
    while (runs.count > 1 && runs.items[runs.count - 1] > since) {
        runs.count--;
    }
    return harm_is_done(drillee, contender, calm, plan_with_runs(drillee->field->arena, calm, runs, NO_INSTANT));
}

bool harm_has_rows_at_stake(Drillee *drillee, Plan calm, Instant since)
{
    return harm_has_rows_for(drillee, &drillee->microbatch, calm, since) &&
           harm_has_rows_for(drillee, &drillee->legacy, calm, since);
}
