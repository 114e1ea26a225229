/* Which column of the result says when a row happened. */
#include "base/json.h"
#include "model/crossings.h"

#include <string.h>

#define COUNTED_UNITS "hour week month period"

enum {
    SCORE_CANDIDATE = 10,
    SCORE_CLUE = 5,
    SCORE_RIVAL = 25, /* of a column that is named like an event time, and is no attribute */
    SCORE_CERTAIN = 100,
};

static bool same_column(const Study *study, const Trace *full, const Trace *incremental)
{
    return text_equal_folded(full->column, incremental->column) &&
           reading_node(study->full, full->table) == reading_node(study->incremental, incremental->table);
}

typedef struct {
    FromItems driving;
    bool generates;  /* a series of dates */
    Traces filtered; /* the filter's column, unless that is a load time, an update time or an id */
    Strings typed;   /* columns of a date or timestamp type */
} Clues;

static int score_trace(const Study *study, const Clues *clues, const Trace *trace)
{
    bool drives = from_items_contain(clues->driving, trace->table);
    bool filtered = false;
    for (size_t i = 0; i < clues->filtered.count; i++) {
        filtered |= same_column(study, trace, &clues->filtered.items[i]);
    }
    const Node *node = reading_node(study->full, trace->table);
    bool declared = drives && node && text_equal_folded(config_text(node, "event_time"), trace->column);
    int score = 5 * drives + 2 * (trace->steps.grain == GRAIN_EXACT) - 6 * (trace->steps.extreme != EXTREME_NONE) -
                3 * (trace->steps.zone != NULL) - 3 * (trace->steps.shift != 0) - 6 * (trace->steps.grain > GRAIN_DAY);
    score -= 8 * (trace->steps.result == RESULT_NO_TIME);
    return trace->computed ? score - 4 : score + SCORE_CERTAIN * (filtered + declared);
}

/* Whether the table is laid out by the column, as by cluster_by=['at::date']. */
static bool shapes_table(const Study *study, const char *name)
{
    static const char *const KEYS[] = {
        "cluster_by", "liquid_clustered_by", "partition_by", "partitioned_by", "sort", "zorder", "order_by"};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        Strings values = json_strings(study->arena, json_object_get(study->model->config, KEYS[i]));
        Tokens tokens =
            sql_code_tokens(study->arena, study->full->scope.lexicon, strings_join(study->arena, values, ","));
        for (size_t at = 0; at < tokens.count; at++) {
            if (text_equal_folded(token_text(study->arena, tokens.items[at]), name) &&
                !token_is(token_at(tokens, at - 1), "::") && !token_is(token_at(tokens, at + 1), "(")) {
                return true;
            }
        }
    }
    return false;
}

static bool has_start_date(const Study *study, Traces traces)
{
    const Reading *full = study->full;
    for (size_t i = 0; traces.count && i < full->filters.count; i++) {
        const Filter *filter = &full->filters.items[i];
        bool starts = filter->lower && !filter->single && filter->bound.literal && filter->bound.kind <= BOUND_PASSED;
        Traces bounded = starts ? lineage_of_expression(&full->lineage, filter->select, filter->subject) : (Traces){0};
        if (traces_contain(bounded, &traces.items[0])) {
            return true;
        }
    }
    return false;
}

/* A key that is a hash of all the other columns. */
static bool is_whole_row(const Study *study, Traces key)
{
    return study->config.unique_key.count == 1 && key.count > 3 && key.count + 1 >= study->columns.count;
}

static bool is_hashed_above(const Study *study, const Trace *key, const Trace *time)
{
    Study daily = *study;
    daily.batch_size = PERIOD_DAY;
    ModelInput input = {.node = reading_node(study->full, time->table), .time_column = time->column};
    return key->table == time->table && !time->computed && input.node &&
           study_column_tells_batch(&daily, &input, key->column);
}

/* As in a hash of the day and an id. A hash of several times says nothing of any. */
static bool is_time_of_key(const Study *study, const char *name, Traces traces)
{
    if (strings_contain_folded(study->config.unique_key, name)) {
        return true;
    }
    Traces key = study_key_traces(study);
    if (!key.count || is_whole_row(study, key)) {
        return false;
    }
    bool is_part = false;
    for (size_t i = 0; i < key.count; i++) {
        const Trace *part = &key.items[i];
        bool is_own = traces.count && !traces.items[0].computed && traces_contain(traces, part);
        if (!is_own && name_role(part->column) == ROLE_EVENT_TIME) {
            return false;
        }
        is_part |= is_own ? (!part->computed || part->encoded) && part->steps.grain <= GRAIN_DAY
                          : key.count == 1 && traces.count == 1 && is_hashed_above(study, part, &traces.items[0]);
    }
    return is_part;
}

/* Nothing but its name, which ends in one of those units, says that it is a time. */
static bool may_be_number(const Study *study, const char *name, const char *units, Traces traces)
{
    if (!name_is_unit(name, units) || !traces.count || has_start_date(study, traces)) {
        return false;
    }
    const Trace *trace = &traces.items[0];
    bool is_made_of_time = role_is_time(name_role(trace->column)) && !name_is_unit(trace->column, units);
    bool meets_time = study->filter && text_equal_folded(study->filter_column, name) &&
                      (study->filter->bound.kind == BOUND_CLOCK || study->filter->bound.literal);
    return trace->steps.result == RESULT_NO_TIME ||
           (!is_made_of_time && !meets_time && trace->steps.grain == GRAIN_EXACT &&
            !study_typed_times(study, (Strings){&name, 1, 0}).count);
}

/* A week or a month beside a year is counted within that year, and a day beside both within that month. */
static bool is_calendar_number(const Study *study, const char *name, Traces traces)
{
    bool has_year = false;
    for (size_t i = 0; i < study->columns.count; i++) {
        has_year |= name_is_unit(study->columns.items[i], "year");
    }
    bool is_day_of_month = text_equal_folded(name, "day") && strings_contain_folded(study->columns, "month");
    return has_year && !text_equal_folded(study_partition(study, "field"), name) &&
           may_be_number(study, name, is_day_of_month ? "day" : COUNTED_UNITS, traces);
}

static bool is_bare_time(const Study *study, const char *name)
{
    return strings_contain_folded(strings_split(study->arena, "timestamp datetime date_time date", ' '), name);
}

/* What the model does with a time, that it would hardly do with another than its event time. */
static const char *find_clue(const Study *study, const char *name, Traces traces)
{
    if (name_role(name) != ROLE_EVENT_TIME || may_be_number(study, name, COUNTED_UNITS, traces)) {
        return NULL;
    }
    return shapes_table(study, name)             ? "the table is clustered or partitioned by it"
           : is_time_of_key(study, name, traces) ? "it is the time in the model's key"
           : has_start_date(study, traces)       ? "the model's history starts at a date of it"
           : study->filter && (is_bare_time(study, name) || name_has_word(name, "event occurred happened"))
               ? "its name says so"
               : NULL;
}

/* `release_date` of an album, as against `order_date` of an order: a day that is named for something else than the row.
 */
static bool dates_something_else(const Study *study, const char *name)
{
    Arena *arena = study->arena;
    const char *row = arena_printf(arena, "%s %s event created creation occurred snapshot report activity business",
                                   study->model->name, strings_join(arena, study->config.unique_key, " "));
    Strings subjects = name_subjects(arena, name);
    for (size_t i = 0; i < subjects.count; i++) {
        if (strcasestr(row, subjects.items[i])) {
            return false;
        }
    }
    return subjects.count && name_has_word(name, "date day dt") && !name_has_word(name, "time timestamp");
}

/* As `ticket_date` in fct_tickets. */
static bool is_named_for_rows(const Study *study, const char *name)
{
    Strings subjects = name_role(name) == ROLE_EVENT_TIME ? name_subjects(study->arena, name) : (Strings){0};
    bool is_named = subjects.count > 0;
    for (size_t i = 0; i < subjects.count; i++) {
        const char *word = subjects.items[i];
        is_named &= name_has_word(study->model->name, arena_printf(study->arena, "%s %ss", word, word));
    }
    return is_named;
}

static bool is_run_stamp(const Study *study, Traces traces)
{
    for (size_t i = 0; i < traces.count; i++) {
        if (!study_is_run_stamp(study, reading_node(study->full, traces.items[i].table), traces.items[i].column)) {
            return false;
        }
    }
    return traces.count > 0;
}

static int score_column(const Study *study, const Clues *clues, const char *name, Traces traces)
{
    /* A window on a generated series is one on dates, whatever their column is called. */
    bool is_spine = clues->generates && traces.count == 0 && text_equal_folded(study->filter_column, name);
    Role role = is_spine && name_role(name) == ROLE_UNKNOWN ? ROLE_EVENT_TIME : name_role(name);
    role = role == ROLE_ID && strings_contain_folded(clues->typed, name) ? ROLE_UNKNOWN : role;
    int score = 0;
    for (size_t i = 0; i < traces.count; i++) {
        int of_trace = score_trace(study, clues, &traces.items[i]);
        score = i == 0 || of_trace > score ? of_trace : score;
    }
    /* A time that comes from no input, such as the clock's, cannot divide the rows into batches. */
    if ((traces.count == 0 && !(clues->generates && role == ROLE_EVENT_TIME)) || role == ROLE_ID ||
        is_calendar_number(study, name, traces)) {
        return 0;
    }
    if (study->filter && study->filter_role == ROLE_EVENT_TIME &&
        text_equal_folded(study->filter->bound.column, name)) {
        score += score < SCORE_CERTAIN / 2 ? SCORE_CERTAIN : 0;
    }
    const char *type = study_partition(study, "data_type");
    if (text_equal_folded(study_partition(study, "field"), name) && !text_equal_folded(type, "int64")) {
        score += 3 * SCORE_CERTAIN;
    }
    if (role == ROLE_EVENT_TIME) {
        bool is_attribute = name_has_word(name, "birth expire expires expiry expiration due end ended valid deleted "
                                                "closed first from to next previous until release founded");
        score += is_attribute ? 12 : 30 + 3 * name_has_word(name, "event occurred happened timestamp");
        score += is_named_for_rows(study, name) - dates_something_else(study, name);
    }
    Role origin = traces.count ? name_role(traces.items[0].column) : ROLE_UNKNOWN;
    if (role == ROLE_UNKNOWN && origin != ROLE_UPDATE_TIME && strings_contain_folded(clues->typed, name)) {
        score += 20 + 10 * text_equal_folded(study->filter_column, name);
    }
    bool is_filtered_load = role == ROLE_LOAD_TIME && study->filter_role == ROLE_LOAD_TIME;
    return score + (is_filtered_load ? 18 : 0) + (find_clue(study, name, traces) ? SCORE_CLUE : 0);
}

/* A column that the SQL cuts to a month is a time, whatever it is called, and its days make smaller batches. */
static void prefer_uncut_time(Study *study, Strings candidates)
{
    const Reading *full = study->full;
    Traces cut = study->event_traces;
    for (size_t i = 0; cut.count == 1 && cut.items[0].steps.grain > GRAIN_DAY && i < candidates.count; i++) {
        Traces traces = lineage_of_output(&full->lineage, full->outline->root, candidates.items[i]);
        const Trace *trace = traces.count == 1 && traces_contain(traces, &cut.items[0]) ? &traces.items[0] : NULL;
        if (trace && !trace->computed && trace->steps.extreme == EXTREME_NONE &&
            trace->steps.result != RESULT_NO_TIME && steps_keep_batch(&trace->steps, PERIOD_DAY)) {
            study->event_time = candidates.items[i];
            study->event_traces = traces;
            return;
        }
    }
}

static bool is_only_time_of_rows(const Study *study, Strings names)
{
    for (size_t i = 0; i < names.count; i++) {
        if (is_named_for_rows(study, names.items[i]) != text_equal_folded(names.items[i], study->event_time)) {
            return false;
        }
    }
    return !name_is_unit(study->event_time, COUNTED_UNITS);
}

static void choose_best(Study *study, const Clues *clues, Strings candidates)
{
    const Reading *full = study->full;
    int best = SCORE_CANDIDATE;
    Traces rivals = {0}; /* one for each column of an input that could be the event time */
    for (size_t i = 0; i < candidates.count; i++) {
        Traces traces = lineage_of_output(&full->lineage, full->outline->root, candidates.items[i]);
        int score = score_column(study, clues, candidates.items[i], traces);
        if ((score > best || score >= SCORE_RIVAL) && is_run_stamp(study, traces)) {
            continue;
        }
        if (score >= SCORE_RIVAL && name_role(candidates.items[i]) == ROLE_EVENT_TIME && traces.count &&
            !traces_contain(rivals, &traces.items[0])) {
            LIST_PUSH(study->arena, &rivals, traces.items[0]);
        }
        if (score > best) {
            best = score;
            study->event_time = candidates.items[i];
            study->event_traces = traces;
        }
    }
    study->event_time_guessed = best < SCORE_CERTAIN - SCORE_CANDIDATE;
    if (study->event_time && study->event_time_guessed && !find_clue(study, study->event_time, study->event_traces)) {
        prefer_uncut_time(study, candidates);
    }
    if (study->event_time && study->event_time_guessed) {
        bool is_alone = rivals.count == 1 && study->event_traces.count &&
                        traces_contain(rivals, &study->event_traces.items[0]) && study->columns_known &&
                        study->filter && study->filter_role != ROLE_UPDATE_TIME &&
                        !dates_something_else(study, study->event_time) && name_is_surely_moment(study->event_time);
        const char *clue = find_clue(study, study->event_time, study->event_traces);
        bool is_named =
            study->filter && study->filter_role != ROLE_UPDATE_TIME && is_only_time_of_rows(study, candidates);
        study->event_time_clue = clue       ? clue
                                 : is_alone ? "no other column is named like one"
                                 : is_named ? "it is named for the model's rows"
                                            : NULL;
    }
}

/* Of the tables that give the model rows, those in which its filter looks for new ones; else all. */
static FromItems likely_drivers(const Study *study)
{
    FromItems givers = outline_driving(study->arena, study->full->outline, (FromItems){0});
    const Filter *filter = study->filter;
    Traces traces =
        filter ? lineage_of_expression(&study->incremental->lineage, filter->select, filter->subject) : (Traces){0};
    FromItems filtered = {0};
    for (size_t i = 0; i < givers.count; i++) {
        for (size_t k = 0; k < traces.count; k++) {
            if (relation_matches(&givers.items[i]->relation, &traces.items[k].table->relation)) {
                LIST_PUSH(study->arena, &filtered, givers.items[i]);
            }
        }
    }
    return filtered.count ? filtered : givers;
}

/* Of the chief filter. Where that stands in a join, also of its twin in a WHERE. */
static Traces filtered_columns(const Study *study)
{
    const Reading *later = study->incremental;
    Traces found = {0};
    for (size_t i = 0; i < later->filters.count; i++) {
        const Filter *filter = &later->filters.items[i];
        bool is_twin = filter->guarded && filter->lower && filter->bound.kind == study->filter->bound.kind &&
                       span_holds(filter->select->where, filter->condition.start) &&
                       !span_holds(study->filter->select->where, study->filter->condition.start);
        Traces traces = is_twin || filter == study->filter
                            ? lineage_of_expression(&later->lineage, filter->select, filter->subject)
                            : (Traces){0};
        for (size_t k = 0; k < traces.count; k++) {
            if (filter == study->filter || text_equal_folded(traces.items[k].column, study->filter_column)) {
                LIST_PUSH(study->arena, &found, traces.items[k]);
            }
        }
    }
    return found;
}

static void choose_among_columns(Study *study)
{
    const Reading *full = study->full;
    Clues clues = {.driving = likely_drivers(study), .generates = reading_find_generator(full) > 0};
    if (study->filter && study->filter_role == ROLE_EVENT_TIME) {
        clues.filtered = filtered_columns(study);
    }
    Strings candidates = {0};
    if (study_partition(study, "field")) {
        LIST_PUSH(study->arena, &candidates, study_partition(study, "field"));
    }
    if (study->filter_column && !study->columns_known) {
        LIST_PUSH(study->arena, &candidates, study->filter_column);
    }
    for (size_t i = 0; i < study->columns.count; i++) {
        LIST_PUSH(study->arena, &candidates, study->columns.items[i]);
    }
    choose_best(study, &clues, candidates);
    /* Names are read in English only. A type says less of a column's meaning, and costs more to find. */
    if (!study->event_time) {
        clues.typed = study_typed_times(study, candidates);
        choose_best(study, &clues, clues.typed);
    }
}

bool study_column_is_clock(const Study *study, const char *column)
{
    const Reading *full = study->full;
    Spans constants = lineage_constants(&full->lineage, full->outline->root, column);
    return constants.count && time_expression_is_clock(full->outline, constants.items[0]);
}

static bool is_day_of_run(const Study *study, const char *column)
{
    return study_column_is_clock(study, column) &&
           !lineage_of_output(&study->full->lineage, study->full->outline->root, column).count;
}

bool study_takes_snapshots(const Study *study)
{
    const Outline *outline = study->incremental->outline;
    TimeSteps steps = {0};
    for (size_t i = 0; !study->filter && i < study->config.unique_key.count; i++) {
        if (is_day_of_run(study, study->config.unique_key.items[i])) {
            return true;
        }
    }
    return study->filter && study->filter->bound.kind == BOUND_WATERMARK &&
           time_expression_is_clock(outline,
                                    time_expression_peel(study->arena, outline, study->filter->subject, &steps));
}

void study_choose_event_time(Study *study)
{
    study->event_time = study->config.event_time;
    if (study->event_time) {
        const char *bare = name_unquoted(study->arena, study->event_time);
        study->event_traces = lineage_of_output(&study->full->lineage, study->full->outline->root, bare);
    } else if (study_takes_snapshots(study)) {
        study->columns_known = true;
    } else {
        choose_among_columns(study);
    }
    /* Whatever its name suggested, a filter on the column that batches go by is one on the event time. */
    if (study->filter && study->filter_role != ROLE_UPDATE_TIME && study_filters_event_time(study, study->filter)) {
        study->event_time_guessed &= !role_is_time(study->filter_role);
        study->filter_role = ROLE_EVENT_TIME;
    }
}

bool study_filters_event_time(const Study *study, const Filter *filter)
{
    Traces filtered = lineage_of_expression(&study->incremental->lineage, filter->select, filter->subject);
    for (size_t i = 0; i < study->event_traces.count; i++) {
        for (size_t k = 0; k < filtered.count; k++) {
            if (same_column(study, &study->event_traces.items[i], &filtered.items[k])) {
                return true;
            }
        }
    }
    return false;
}
