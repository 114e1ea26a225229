#include "model/partitions.h"

#include "model/crossings.h"

Strings study_partition_columns(const Study *study)
{
    const char *key = study->request->warehouse->partitions.key;
    return key && study_batch_write(study) == BATCH_REPLACES_PARTITIONS
               ? setting_list(study->arena, model_setting(&study->config, key))
               : (Strings){0};
}

static Traces traces_of(const Study *study, const char *column)
{
    return lineage_of_output(&study->full->lineage, study->full->outline->root, column);
}

static bool is_event_time(const Study *study, const char *column)
{
    return text_equal_folded(column, name_unquoted(study->arena, study->event_time));
}

/* Whether both are made of one time, moved alike. They may be cut to different grains. */
static bool follows(const Study *study, const Trace *trace, const Trace *event)
{
    const TimeSteps *steps = &trace->steps;
    if (trace->table != event->table || event->computed || (trace->computed && !trace->parts) ||
        trace->stand_in != event->stand_in || steps->conditional || steps->has_default != event->steps.has_default ||
        steps->extreme != event->steps.extreme ||
        !text_equal_folded(steps->zone ? steps->zone : "", event->steps.zone ? event->steps.zone : "") ||
        steps->shift != event->steps.shift || steps->months != event->steps.months) {
        return false;
    }
    const Node *node = reading_node(study->full, trace->table);
    return text_equal_folded(trace->column, event->column) ||
           (node && !steps->zone && !steps->shift && study_same_time(study, node, trace->column, event->column));
}

static bool holds_whole(Grain grain, Period size)
{
    return grain <= period_grain(size) && grain != GRAIN_WEEK;
}

/* For the rows whose event time comes by one of its traces, as those of one branch of a union do. */
static bool tell_batch_of_branch(const Study *study, Strings items, size_t branch)
{
    const Trace *event = &study->event_traces.items[branch];
    unsigned parts = 0;
    for (size_t i = 0; i < items.count && holds_whole(event->steps.grain, study->batch_size); i++) {
        PartitionTerm term = partition_term(study->arena, items.items[i]);
        bool keeps = term.form == TERM_VALUE || (term.form == TERM_PERIOD && term.period <= study->batch_size);
        Traces traces = keeps ? traces_of(study, term.column) : (Traces){0};
        const Trace *trace = traces.count == study->event_traces.count ? &traces.items[branch] : NULL;
        if (!trace || !follows(study, trace, event) || !holds_whole(trace->steps.grain, study->batch_size)) {
            continue;
        }
        if (!trace->computed) {
            return true;
        }
        parts |= trace->parts;
    }
    return parts_tell_batch(parts, study->batch_size);
}

bool partitions_tell_batch(const Study *study, Strings items)
{
    for (size_t i = 0; i < items.count; i++) {
        PartitionTerm term = partition_term(study->arena, items.items[i]);
        if (is_event_time(study, term.column) && (term.form == TERM_VALUE || term.period <= study->batch_size)) {
            return true;
        }
    }
    bool tell = study->event_traces.count > 0;
    for (size_t branch = 0; tell && branch < study->event_traces.count; branch++) {
        tell = tell_batch_of_branch(study, items, branch);
    }
    return tell;
}

bool partitions_span_batches(const Study *study, Strings items)
{
    for (size_t i = 0; i < items.count; i++) {
        PartitionTerm term = partition_term(study->arena, items.items[i]);
        Traces traces = traces_of(study, term.column);
        bool of_event_time = traces.count == 1 && study->event_traces.count == 1 &&
                             follows(study, &traces.items[0], &study->event_traces.items[0]);
        bool may_be_time = role_is_time(name_role(term.column)) ||
                           name_has_word(term.column, "dt ds date day hour partition") ||
                           (traces.count && (traces_contain(study->event_traces, &traces.items[0]) ||
                                             role_is_time(name_role(traces.items[0].column))));
        if (!of_event_time && may_be_time) {
            return false;
        }
    }
    return !partitions_tell_batch(study, items);
}

const char *study_period_column(const Study *study, bool *by_name)
{
    const char *named = NULL;
    for (size_t i = study->columns.count + 1; i-- > 0;) {
        /* A star may hide the event time. */
        const char *column = i ? study->columns.items[i - 1] : name_unquoted(study->arena, study->event_time);
        if (!partitions_tell_batch(study, (Strings){&column, 1, 0})) {
            continue;
        }
        Traces traces = traces_of(study, column);
        if (traces.count && (traces.items[0].steps.grain == period_grain(study->batch_size) || traces.items[0].parts)) {
            *by_name = false;
            return column;
        }
        bool is_named = study->batch_size != PERIOD_HOUR && name_has_word(column, "date day dt ds") &&
                        !name_has_word(column, "time timestamp ts at");
        named = !named && is_named ? column : named;
    }
    *by_name = true;
    return named;
}

Period study_size_for_partitions(const Study *study)
{
    Strings items = study_partition_columns(study);
    Study monthly = *study;
    monthly.batch_size = PERIOD_MONTH;
    bool needs_months = items.count && study->event_time && study->batch_size < PERIOD_MONTH &&
                        partitions_span_batches(study, items) && partitions_tell_batch(&monthly, items);
    return needs_months ? PERIOD_MONTH : study->batch_size;
}
