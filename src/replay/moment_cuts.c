/* Which inputs a batch has filtered, and whether that makes it independent of the other batches. */
#include "replay/substitute.h"

InputCut moment_cut(const Moment *moment, const Vertex *vertex)
{
    for (size_t i = 0; i < moment->substitutes.count; i++) {
        if (moment->substitutes.items[i]->placeholder && moment->substitutes.items[i]->vertex == vertex) {
            return INPUT_CUT;
        }
    }
    for (size_t i = 0; i < moment->model->parents.count; i++) {
        if (moment->model->parents.items[i].vertex == vertex) {
            return INPUT_WHOLE;
        }
    }
    return INPUT_FURTHER_UP;
}

/* A date is cut to hours by its type's own rules, and not by the clock's. */
static bool is_in_utc(Moment *moment, const Substitute *cut, Period batch_size, bool *out, Error *err)
{
    Columns columns;
    if (!moment_input_columns(moment, moment->arena, cut->vertex, &columns, err)) {
        return false;
    }
    const Column *column = columns_find(columns, cut->event_time);
    *out = column && !moment->session->changed && (column->kind != KIND_DATE || batch_size > PERIOD_HOUR) &&
           sql_time_is_utc(moment_sql(moment), column, db_time_zone(moment->session->db));
    return true;
}

bool moment_prove(Moment *moment, const Rendered *rendered, Period batch_size, Independence *out, Error *err)
{
    IndependenceRequest request = {moment_sql(moment), rendered->sql, FILTERED_SCHEMA, .batch_size = batch_size};
    *out = (Independence){0};
    if (plan_edit(moment->plan, EDIT_ZONE, moment->model)) { /* its inputs are cut to other windows than its batches */
        return true;
    }
    for (size_t i = 0; i < moment->substitutes.count; i++) {
        const Substitute *cut = moment->substitutes.items[i];
        CutInput input = {cut->placeholder, cut->event_time, false};
        if (cut->placeholder && !is_in_utc(moment, cut, batch_size, &input.in_utc, err)) {
            return false;
        }
        LIST_PUSH(moment->arena, &request.inputs, input);
    }
    *out = independence_prove(&request);
    return true;
}
