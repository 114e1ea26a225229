#include "convert/cutting.h"

#include "convert/margins.h"
#include "model/outer_joins.h"
#include "model/rival_times.h"
#include "model/scaffolding.h"
#include "model/usage.h"

#include <string.h>

const char *given_event_time(GivenTimes given, const Node *node)
{
    for (size_t i = 0; i < given.count; i++) {
        if (text_equal(given.items[i].id, node->id)) {
            return given.items[i].column;
        }
    }
    return config_text(node, "event_time");
}

bool node_takes_event_time(const Project *project, const Node *node)
{
    return node->path && !node->foreign && text_equal(node->package, project->name) &&
           (node->kind != NODE_SOURCE || text_ends_with(node->path, "ml"));
}

/* ---- By dbt ---- */

/* The event_time that the input's node will have: the one that it has, or that its first cut use gives it. */
static const char *coming_time(const Cutting *cutting, const Study *study, const ModelInput *input)
{
    const char *column = given_event_time(cutting->given, input->node);
    for (int driving = 1; driving >= 0 && !column; driving--) {
        for (size_t i = 0; i < study->inputs.count && !column; i++) {
            const ModelInput *use = &study->inputs.items[i];
            column = use->node == input->node && use->driving == driving ? use->time_column : NULL;
        }
    }
    return column;
}

/* In the old window too, which goes on sparing the engine a full scan only where dbt's filter does not hide it. */
static bool needs_hidden_column(const Cutting *cutting, const ModelInput *input)
{
    for (size_t i = 0; i < cutting->later.inputs.count; i++) {
        if (cutting->later.inputs.items[i].node == input->node && cutting->later.inputs.items[i].hidden_column) {
            return true;
        }
    }
    return input->hidden_column != NULL;
}

static bool dbt_can_cut(const Cutting *cutting, const Study *study, const ModelInput *input)
{
    const Node *node = input->node;
    return node && input->time_column && !input->opted_out && !needs_hidden_column(cutting, input) &&
           (given_event_time(cutting->given, node) || node_takes_event_time(study->request->project, node)) &&
           study_same_time(study, node, coming_time(cutting, study, input), input->time_column);
}

/* Any other joined input may be small, and an event_time on it reaches every microbatch model that reads it. */
static bool is_worth_cutting(const Cutting *cutting, const Study *study, const ModelInput *input)
{
    const Study *old = cutting->study;
    for (size_t i = 0; i < old->incremental->filters.count; i++) {
        const Filter *filter = &old->incremental->filters.items[i];
        Traces traces = filter_is_window(old, filter)
                            ? lineage_of_expression(&old->incremental->lineage, filter->select, filter->subject)
                            : (Traces){0};
        for (size_t k = 0; k < traces.count; k++) {
            if (reading_node(old->incremental, traces.items[k].table) == input->node) {
                return true;
            }
        }
    }
    for (size_t i = 0; i < study->inputs.count; i++) {
        if (study->inputs.items[i].node == input->node && study->inputs.items[i].driving) {
            return true;
        }
    }
    return given_event_time(cutting->given, input->node) || node_is_incremental(input->node);
}

Study cutting_apply(const Cutting *cutting, const Study *study)
{
    Study copy = *study;
    copy.inputs.items = ARENA_ARRAY(study->arena, ModelInput, study->inputs.count);
    for (size_t i = 0; i < study->inputs.count; i++) {
        ModelInput input = study->inputs.items[i];
        input.cut = input.driving ? cutting->method < CUT_BY_CONDITIONS
                                  : cutting->method == CUT_ALIGNED_INPUTS && dbt_can_cut(cutting, study, &input) &&
                                        is_worth_cutting(cutting, study, &input) &&
                                        !study_knows_other_type(study, input.node, input.time_column);
        input.opted_out |= !input.cut;
        copy.inputs.items[i] = input;
    }
    study_find_batch_readers(&copy, NULL);
    return copy;
}

/* The row_number() or DISTINCT ON of a model's key is audit.deduplication's to judge. */
static bool keeps_batches_apart(Cutting *cutting, Study judged)
{
    cutting->judged = judged;
    cutting->crossings = study_crossings(&judged);
    for (size_t i = 0; i < cutting->crossings.count; i++) {
        const Crossing *crossing = &cutting->crossings.items[i];
        if (crossing->spread == SPANS_BATCHES &&
            !(crossing->window && window_drops_copies(&judged, crossing->window))) {
            return false;
        }
    }
    return true;
}

static bool is_of_other_type(const Study *study, const Trace *trace)
{
    const ModelInput *input = study_input(study, trace->table);
    return (input && input->node && study_knows_other_type(study, input->node, trace->column)) ||
           (!study->request->warehouse->batch_bound.reads_text && study_parses_column(study, trace->column));
}

/* What no way of cutting overcomes, as a sentence; or NULL. */
static const char *find_fault_of_time(const Study *study)
{
    for (size_t i = 0; i < study->event_traces.count; i++) {
        const Trace *trace = &study->event_traces.items[i];
        const ModelInput *input = study_input(study, trace->table);
        int64_t ahead = trace->steps.shift + trace->steps.months * 28 * DAY;
        if (trace->steps.result == RESULT_NO_TIME ||
            (trace->steps.result == RESULT_UNCHANGED && is_of_other_type(study, trace))) {
            return arena_printf(study->arena,
                                "%s is a boolean, a number or a text, and dbt compares an event time with timestamps.",
                                study->event_time);
        }
        if (!trace->stand_in && input && study_is_run_stamp(study, input->node, trace->column)) {
            return arena_printf(study->arena,
                                "%s of %s is the time of the run that built the row, so a row moves to another batch "
                                "whenever it is built again.",
                                trace->column, input->label);
        }
        if (!trace->computed && input && input->driving && ahead >= DAY) {
            return arena_printf(study->arena, "%s lies %s after %s, and no batch covers the future.", study->event_time,
                                duration_text(study->arena, ahead), trace->column);
        }
    }
    return NULL;
}

static Spans constant_times(const Study *study)
{
    const Reading *full = study->full;
    return lineage_constants(&full->lineage, full->outline->root, name_unquoted(study->arena, study->event_time));
}

static const char *find_flaw(const Cutting *cutting)
{
    const Study *study = cutting->study;
    const Reading *full = study->full;
    Spans constants = constant_times(study);
    if (constants.count && study->event_traces.count) {
        return arena_printf(study->arena, "In some rows %s is `%s`, which comes from no input.", study->event_time,
                            reading_quote(full, constants.items[0]));
    }
    const FromItem *optional = study_optional_time(study);
    if (optional) {
        return arena_printf(study->arena,
                            "%s comes from the optional side of an outer join, `%s`. If dbt filtered that side, every "
                            "batch would give all the other rows too, with a NULL for their time.",
                            study->event_time, optional->alias ? optional->alias : reading_quote(full, optional->span));
    }
    for (size_t i = 0; i < study->event_traces.count; i++) {
        const Trace *trace = &study->event_traces.items[i];
        const ModelInput *input = study_input(study, trace->table);
        const char *rival = input && input->driving ? study_rival_time(study, input) : NULL;
        if (rival) {
            return arena_printf(study->arena,
                                "%s depends on %s as well as on %s of %s. If dbt filtered that input, a batch would "
                                "write rows of other batches, and each run would add them again.",
                                study->event_time, rival, input->time_column, input->label);
        }
        TimeSteps cut = {.grain = trace->steps.grain, .months = trace->steps.months};
        if (input && input->driving && !steps_keep_batch(&cut, study->batch_size)) {
            return arena_printf(study->arena, "%s can lie in another %s than the %s of %s that it comes from.",
                                study->event_time, period_name(study->batch_size), trace->column, input->label);
        }
        if (input && input->driving && input->node && input->time_column && !input->opted_out &&
            !dbt_can_cut(cutting, study, input) && !input->event_time && !needs_hidden_column(cutting, input) &&
            node_takes_event_time(study->request->project, input->node)) {
            return arena_printf(study->arena, "%s would need both %s and %s as its event_time.", input->label,
                                coming_time(cutting, study, input), input->time_column);
        }
        if (input && input->driving && input->node && needs_hidden_column(cutting, input)) {
            return arena_printf(study->arena, "dbt's filter would hide the columns of %s that `*` leaves out.",
                                input->label);
        }
        if (input && input->driving && input->node && input->time_column &&
            study_knows_other_type(study, input->node, input->time_column)) {
            return arena_printf(study->arena, "%s of %s is not a date or a timestamp, so dbt cannot filter by it.",
                                input->time_column, input->label);
        }
    }
    return NULL;
}

static bool dbt_can_cut_drivers(const Cutting *cutting)
{
    const Study *study = cutting->study;
    for (size_t i = 0; i < study->inputs.count; i++) {
        if (study->inputs.items[i].driving && !dbt_can_cut(cutting, study, &study->inputs.items[i])) {
            return false;
        }
    }
    for (size_t i = 0; i < study->event_traces.count; i++) {
        const Trace *trace = &study->event_traces.items[i];
        const ModelInput *input = study_input(study, trace->table);
        if (input && input->driving && !steps_keep_batch(&trace->steps, study->batch_size)) {
            return false;
        }
    }
    return study_driver(study) && !cutting->flaw;
}

static const char *find_null_time(const Study *study)
{
    for (size_t i = 0; i < study->event_traces.count; i++) {
        if (study->event_traces.items[i].steps.conditional) {
            return arena_printf(study->arena, "A CASE may make %s NULL in some rows. Such a row belongs to no batch.",
                                study->event_time);
        }
    }
    return study_optional_time(study)
               ? arena_printf(study->arena,
                              "%s is NULL where an outer join finds no match. A full refresh kept such a row, but it "
                              "belongs to no batch.",
                              study->event_time)
               : NULL;
}

/* In `coalesce(a.day, b.day)` over a full join, each side's rows come by their own day. */
static bool has_uncut_stand_in(const Study *study, const Trace *trace)
{
    bool uncut = study->event_traces.count == 1;
    for (size_t i = 0; i < study->event_traces.count; i++) {
        const Trace *other = &study->event_traces.items[i];
        const ModelInput *input = study_input(study, other->table);
        uncut |= !input || !input->driving || !text_equal_folded(input->time_column, other->column);
    }
    return trace->one_of_several && uncut;
}

/* A step that dbt's filter on the bare column does not take, and that matters only for some data. */
static const char *find_caveat(const Study *study)
{
    for (size_t i = 0; i < study->event_traces.count; i++) {
        const Trace *trace = &study->event_traces.items[i];
        const ModelInput *input = study_input(study, trace->table);
        if (input && input->driving && trace->steps.parsed && !input->event_time) {
            return arena_printf(study->arena,
                                "The model converts %s of %s to a time. dbt compares it with a timestamp "
                                "as it is, so check that its type allows that.",
                                trace->column, input->label);
        }
        if (input && input->driving && trace->steps.conditional) {
            return find_null_time(study);
        }
        if (input && input->driving && (trace->steps.has_default || has_uncut_stand_in(study, trace))) {
            return arena_printf(study->arena,
                                "%s has a default value where %s of %s is NULL, but no batch reads such a row.",
                                study->event_time, trace->column, input->label);
        }
    }
    return NULL;
}

/* ---- By conditions ---- */

static bool is_event_time_here(const Study *study, const Stop *stop)
{
    const Trace *onward = &stop->onward;
    return !onward->computed && !onward->one_of_several && !onward->steps.parsed && !onward->steps.has_default &&
           steps_keep_batch(&onward->steps, study->batch_size);
}

/* The old subject, where that is the event time: the engine has pruned by it so far. */
static bool bounds_stop(const Study *study, const Filter *filter, const Stop *stop)
{
    Stops own = lineage_expression_stops(&study->full->lineage, filter->select, filter->subject);
    for (size_t i = 0; stop->onward.table && i < own.count; i++) {
        if (own.items[i].onward.table == stop->onward.table && is_event_time_here(study, &own.items[i]) &&
            text_equal_folded(own.items[i].onward.column, stop->onward.column)) {
            return true;
        }
    }
    return false;
}

/* As a function in the select list that gives several rows does. */
static bool makes_rows(const Outline *outline, Span span)
{
    for (size_t at = span.start; at < span.end; at++) {
        if (token_in(outline->tokens.items[at],
                     SERIES_WORDS " unnest explode explode_outer posexplode json_array_elements "
                                  "jsonb_array_elements json_array_elements_text jsonb_array_elements_text "
                                  "jsonb_path_query regexp_split_to_table")) {
            return true;
        }
    }
    return false;
}

static const char *spell_stop(const Study *study, const Stop *stop)
{
    const Outline *outline = study->full->outline;
    const FromItem *item = stop->onward.table;
    if (!item) {
        Span span = stop->expression;
        const char *text = outline_text(study->arena, outline, span);
        bool is_of_row = !span_aggregates(outline, span) && !name_has_word(text, "over select") && !strchr(text, '{') &&
                         !makes_rows(outline, span) && !reading_holds_jinja_value(study->full, span);
        bool is_whole = lineage_column_name(study->arena, outline, span) ||
                        outline_skip(outline, span.start + 1) == span.end ||
                        outline_split(study->arena, outline, span, "::").count > 1;
        return !is_of_row ? NULL : is_whole ? text : arena_printf(study->arena, "(%s)", text);
    }
    const char *alias = item->alias ? item->alias : item->relation.identifier.text;
    return stop->select->from.count > 1 && alias ? arena_printf(study->arena, "%s.%s", alias, stop->onward.column)
                                                 : stop->onward.column;
}

static const char *event_time_in(const Study *later, Stops stops, const Filter *window)
{
    const char *subject = NULL;
    for (size_t i = 0; i < stops.count; i++) {
        const Stop *stop = &stops.items[i];
        if (stop->select != window->select || !is_event_time_here(later, stop)) {
            continue;
        }
        if (bounds_stop(later, window, stop) && !reading_holds_jinja_value(later->full, window->subject)) {
            return outline_text(later->arena, later->full->outline, window->subject);
        }
        subject = subject ? subject : spell_stop(later, stop);
    }
    return subject;
}

/* Whether each way from the query's event time to an input passes a bounded SELECT. Each SELECT is looked at once. */
static bool is_bounded(const Study *study, const Query *query, Stops stops, const bool *bounded, bool *seen)
{
    for (size_t i = 0; i < (query->subtracts ? 1 : query->branches.count); i++) {
        const Select *select = query->branches.items[i];
        bool passes_on = bounded[select->index] || seen[select->index];
        for (size_t k = 0; k < stops.count && !bounded[select->index] && !seen[select->index]; k++) {
            const FromItem *item = stops.items[k].select == select ? stops.items[k].onward.table : NULL;
            if (item && (!item->query || from_is_table(item) || stop_may_lack_match(study, &stops.items[k]) ||
                         !is_bounded(study, item->query, stops, bounded, seen))) {
                return false;
            }
            passes_on |= item != NULL;
        }
        if (!passes_on) {
            return false;
        }
        seen[select->index] = true;
    }
    return query->branches.count > 0;
}

static size_t count_drivers(const Study *study)
{
    size_t count = 0;
    for (size_t i = 0; i < study->inputs.count; i++) {
        count += study->inputs.items[i].driving;
    }
    return count;
}

static bool try_conditions(Cutting *cutting)
{
    const Study *study = cutting->study;
    Study later = cutting_apply(cutting, &cutting->later);
    const Reading *reading = later.full;
    size_t selects = reading->outline->selects.count;
    Stops stops =
        lineage_output_stops(&reading->lineage, reading->outline->root, name_unquoted(study->arena, study->event_time));
    bool *bounded = ARENA_ARRAY(study->arena, bool, selects);
    cutting->subjects = ARENA_ARRAY(study->arena, const char *, selects);
    for (size_t i = 0; i < reading->filters.count; i++) {
        const Filter *filter = &reading->filters.items[i];
        size_t index = filter->select->index;
        if (!bounded[index] && filter_is_window(study, filter) && !study_joins_scaffolding(study, filter->select) &&
            span_holds(filter->select->where, filter->condition.start)) {
            cutting->subjects[index] = event_time_in(&later, stops, filter);
            bounded[index] = cutting->subjects[index] != NULL;
        }
    }
    study_find_batch_readers(&later, bounded);
    /* An input that only a full refresh reads has no window for the bounds to stand in. */
    return study_driver(study) && count_drivers(study) <= count_drivers(&later) &&
           is_bounded(&later, reading->outline->root, stops, bounded, ARENA_ARRAY(study->arena, bool, selects)) &&
           keeps_batches_apart(cutting, later);
}

/* ---- By the result ---- */

/* A copy in which each driving input gives the rows of a batch and of the days around it. */
static Study with_margin(const Cutting *cutting)
{
    Study copy = cutting_apply(cutting, cutting->study);
    for (size_t i = 0; i < copy.inputs.count; i++) {
        copy.inputs.items[i].opted_out = !copy.inputs.items[i].driving;
    }
    copy.has_margin = true;
    study_find_batch_readers(&copy, NULL);
    return copy;
}

/* A batch must not read all of an input where an old run did not. An engine applies bounds on a column of the result to
 * the input that it comes from, unless rows are brought together on the way. */
static bool is_affordable(const Cutting *cutting)
{
    Cutting applied = *cutting;
    applied.later = cutting_apply(cutting, &cutting->later);
    for (size_t i = 0; i < applied.later.inputs.count; i++) {
        const ModelInput *input = &applied.later.inputs.items[i];
        bool is_reached = input->time_column && !cutting->crossings.count;
        if (input->driving && !is_reached &&
            (cutting->drops_scaffolding || margins_narrowing(&applied, input) == NARROWING_LOST)) {
            return false;
        }
    }
    return true;
}

/* As coalesce(paid_at, created_at) does, which takes its row to another batch once it is paid. */
static bool time_may_move(const Study *study)
{
    for (size_t i = 0; i < study->inputs.count; i++) {
        if (study->inputs.items[i].driving && study_rival_time(study, &study->inputs.items[i])) {
            return true;
        }
    }
    for (size_t i = 0; i < study->event_traces.count; i++) {
        if (has_uncut_stand_in(study, &study->event_traces.items[i])) {
            return true;
        }
    }
    return false;
}

static bool try_result(Cutting *cutting)
{
    const Study *study = cutting->study;
    bool has_time = study->event_traces.count ? !constant_times(study).count : reading_find_generator(study->full) > 0;
    return study_driver(study) && has_time && !time_may_move(study) &&
           keeps_batches_apart(cutting, with_margin(cutting)) && is_affordable(cutting);
}

/* An event or a message is sent again within hours. A key of anything else may come back at any time. */
static bool copies_lie_near(const Study *judged, const WindowCall *copies)
{
    const Outline *outline = judged->full->outline;
    const char *key =
        copies->partition.count == 1 ? lineage_column_name(judged->arena, outline, copies->partition.items[0]) : NULL;
    bool is_event =
        key && name_role(key) == ROLE_ID &&
        (text_equal_folded(key, "id") ? name_has_word(judged->model->name, "events tracks pages messages logs")
                                      : name_has_word(key, "event message request"));
    return is_event || study_spread(judged, outline_select_at(outline, copies->at), copies->partition) != SPANS_BATCHES;
}

/* The batch's bounds in the place of that window would make each batch a full scan. */
static bool prunes_by_hidden_column(const Cutting *cutting)
{
    Cutting by_result = *cutting;
    by_result.method = CUT_BY_RESULT;
    by_result.later = cutting_apply(&by_result, &cutting->later);
    const ModelInput *driver = study_driver(&by_result.later);
    return driver && driver->hidden_column && margins_narrowing(&by_result, driver) == NARROWING_KEPT;
}

static bool try_method(Cutting *cutting, CutMethod method)
{
    cutting->method = method;
    switch (method) {
    case CUT_BY_CONDITIONS:
        return try_conditions(cutting);
    case CUT_BY_RESULT:
        return try_result(cutting);
    default:
        return dbt_can_cut_drivers(cutting) && keeps_batches_apart(cutting, cutting_apply(cutting, cutting->study));
    }
}

Cutting cutting_choose(const Study *study, GivenTimes given, const WindowCall *copies)
{
    Cutting cutting = {.study = study, .given = given, .later = study_of_later_runs(study)};
    const char *fault = find_fault_of_time(study);
    cutting.drops_scaffolding = study_only_scaffolds(study);
    cutting.flaw = fault ? fault : find_flaw(&cutting);
    cutting.caveat = find_caveat(study);
    cutting.joins_copies =
        !fault && copies && try_method(&cutting, CUT_BY_RESULT) && copies_lie_near(&cutting.judged, copies);
    cutting.sound =
        !fault && (cutting.joins_copies || (prunes_by_hidden_column(&cutting) && try_method(&cutting, CUT_BY_RESULT)) ||
                   (cutting.caveat && try_method(&cutting, CUT_BY_CONDITIONS)) ||
                   try_method(&cutting, CUT_ALIGNED_INPUTS) || try_method(&cutting, CUT_DRIVING_INPUTS) ||
                   try_method(&cutting, CUT_BY_CONDITIONS) || try_method(&cutting, CUT_BY_RESULT));
    cutting.method = cutting.sound ? cutting.method : CUT_ALIGNED_INPUTS;
    cutting.drops_scaffolding &= cutting.method != CUT_BY_CONDITIONS;
    cutting.spans_batches = cutting.method >= CUT_BY_CONDITIONS && !cutting.caveat && dbt_can_cut_drivers(&cutting);
    cutting.caveat = cutting.method >= CUT_BY_CONDITIONS ? find_null_time(study) : cutting.caveat;
    cutting.flaw = cutting.sound ? NULL : cutting.flaw;
    cutting.later = cutting_apply(&cutting, &cutting.later);
    return cutting;
}
