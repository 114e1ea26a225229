#include "checks/verify/cut_inputs.h"

#include "model/ancestry.h"
#include "model/independence.h"
#include "sql/redirect.h"

#define CUT_SCHEMA "batchproof_cut"

typedef struct {
    const Subject *subject;
    TimedInputs inputs;
} Cutting;

TimedInputs timed_inputs(const Subject *subject)
{
    const Vertex *model = subject->vertex;
    Ancestors above =
        subject->time ? model_ancestors(model->home->reader, model->node, subject->time->name) : (Ancestors){0};
    TimedInputs inputs = {0};
    for (size_t i = 0; i < above.count; i++) {
        const Ancestor *ancestor = &above.items[i];
        const Vertex *input = ancestor->event_column ? graph_find_name(model, &ancestor->relation) : NULL;
        const Column *time = input ? columns_find(input->source.columns, ancestor->event_column) : NULL;
        if (time && kind_is_time(time->kind)) {
            LIST_PUSH(subject->production->arena, &inputs, (TimedInput){input, time});
        }
    }
    return inputs;
}

bool timed_inputs_have(TimedInputs inputs, const Vertex *vertex)
{
    bool found = false;
    for (size_t i = 0; i < inputs.count; i++) {
        found |= inputs.items[i].vertex == vertex;
    }
    return found;
}

static const char *placeholder(Arena *arena, size_t index)
{
    return arena_printf(arena, "input_%zu", index);
}

static bool name_as_cut(void *context, Arena *arena, const NameUse *use, Replacement *out, Error *err)
{
    (void)err;
    const Cutting *cutting = context;
    const Vertex *input = graph_find_name(cutting->subject->vertex, &use->relation);
    for (size_t i = 0; i < cutting->inputs.count; i++) {
        if (cutting->inputs.items[i].vertex == input) {
            *out = (Replacement){.sql = arena_printf(arena, CUT_SCHEMA ".%s", placeholder(arena, i)),
                                 .alias = sql_relation(cutting->subject->production->sql,
                                                       &(Relation){.identifier = use->relation.identifier})};
        }
    }
    return true;
}

static bool is_proven(Cutting *cutting, const ModelQuery *query, bool *out, Error *err)
{
    const Subject *subject = cutting->subject;
    Sql sql = subject->production->sql;
    const Session *session = query->moment.session;
    IndependenceRequest request = {sql, .schema = CUT_SCHEMA, .batch_size = subject->period};
    for (size_t i = 0; i < cutting->inputs.count; i++) {
        const Column *time = cutting->inputs.items[i].time;
        LIST_PUSH(sql.arena, &request.inputs,
                  (CutInput){placeholder(sql.arena, i), time->name,
                             !session->changed && sql_time_is_utc(sql, time, db_time_zone(session->db))});
    }
    if (!sql_redirect(sql.arena, &sql.dialect->lexicon, query->rendered.sql, name_as_cut, cutting, &request.query,
                      err)) {
        return false;
    }
    Independence proof = independence_prove(&request);
    *out = proof.independent && independence_time(sql, &proof, subject->time->name);
    return true;
}

bool cut_inputs(const Subject *subject, Window window, ModelQuery *query, bool *cut, Error *err)
{
    Sql sql = subject->production->sql;
    Cutting cutting = {subject, {0}};
    *cut = false;
    if (!subject->time || window_equal(window, ALL_TIME) ||
        hidden_uses(sql.arena, &sql.dialect->lexicon,
                    sql_code_tokens(sql.arena, &sql.dialect->lexicon, query->rendered.sql))
            .count) {
        return true;
    }
    cutting.inputs = timed_inputs(subject);
    if (cutting.inputs.count && !is_proven(&cutting, query, cut, err)) {
        return false;
    }
    Plan plan = *query->moment.plan;
    for (size_t i = 0; *cut && i < cutting.inputs.count; i++) {
        TimedInput input = cutting.inputs.items[i];
        const char *from = NULL;
        if (!moment_input(&query->moment, input.vertex, &from, err)) {
            return false;
        }
        plan = plan_with(sql.arena, plan,
                         (Edit){EDIT_READ_AS, input.vertex, .text = rows_within(sql, from, input.time, window)});
    }
    if (!*cut) {
        return true;
    }
    /* The template is not rendered again, so that its own queries have seen the inputs whole. */
    Moment narrowed = production_moment(subject->production, subject->vertex, &plan);
    if (!moment_prepare(&narrowed, query->rendered.sql, &query->sql, err)) {
        return false;
    }
    query->sql = arena_printf(sql.arena, "(%s\n)", query->sql);
    return true;
}
