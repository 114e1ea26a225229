#include "model/rival_times.h"

static bool lies_in_batch(const Study *study, const Trace *trace)
{
    const ModelInput *input = study_input(study, trace->table);
    return input && input->time_column && study_same_time(study, input->node, input->time_column, trace->column) &&
           steps_keep_batch(&trace->steps, study->batch_size);
}

/* One that can choose a value which lineage does not follow: a constant, or the result of a subquery. */
static const char *find_choosing_formula(const Study *study)
{
    const Reading *full = study->full;
    Spans formulas =
        lineage_formulas(&full->lineage, full->outline->root, name_unquoted(study->arena, study->event_time));
    for (size_t i = 0; i < formulas.count; i++) {
        for (size_t at = formulas.items[i].start; at < formulas.items[i].end; at++) {
            if (outline_keyword(full->outline, at, "greatest least select")) {
                return arena_printf(study->arena, "`%s`", reading_quote(full, formulas.items[i]));
            }
        }
    }
    return NULL;
}

const char *study_rival_time(const Study *study, const ModelInput *input)
{
    Traces traces = study->event_traces;
    bool stands_in = false;
    bool computed = false;
    for (size_t i = 0; i < traces.count; i++) {
        if (traces.items[i].table == input->item && text_equal_folded(traces.items[i].column, input->time_column)) {
            stands_in |= traces.items[i].stand_in;
            computed |= traces.items[i].computed;
        }
    }
    bool has_other = false;
    for (size_t i = 0; i < traces.count; i++) {
        const Trace *other = &traces.items[i];
        if (((stands_in && other->one_of_several) || (computed && other->computed)) && !lies_in_batch(study, other)) {
            return other->column;
        }
        has_other |= other->table != input->item;
    }
    return (stands_in || computed) && !has_other ? find_choosing_formula(study) : NULL;
}
