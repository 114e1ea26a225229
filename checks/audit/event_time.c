/* Which column of the result says when a row happened. */
#include "checks/audit/study.h"

enum {
    STAR_DEPTH_LIMIT = 4, /* parents rendered to see behind `select *` */
    SCORE_CANDIDATE = 10,
    SCORE_CERTAIN = 100,
};

static void add_name(Arena *arena, Strings *names, const char *name)
{
    if (name && !strings_contain_folded(*names, name)) {
        LIST_PUSH(arena, names, name);
    }
}

static bool add_result_columns(const Study *study, const Reading *reading, size_t depth, Strings *names);

/* These two return whether that was all of them. */
static bool add_node_columns(const Study *study, const Node *node, size_t depth, Strings *names)
{
    Arena *arena = study->arena;
    Error ignored;
    add_name(arena, names, config_text(node, "event_time"));
    for (size_t i = 0; i < node->columns.count; i++) {
        add_name(arena, names, node->columns.items[i].name);
    }
    Db *db = study->request->db;
    Relation found = {0};
    Columns columns;
    if (db && db_find(db, arena, &node->relation, &found, &ignored) && found.identifier.text &&
        db_columns(db, arena, sql_relation(db_sql(db, arena), &found), &columns, &ignored)) {
        for (size_t i = 0; i < columns.count; i++) {
            add_name(arena, names, columns.items[i].name);
        }
        return true;
    }
    AuditRequest request = *study->request;
    request.model = node;
    Reading *parent = NULL;
    return node->code && !node->python && !node->problem && depth < STAR_DEPTH_LIMIT &&
           reading_outline(arena, &request, false, &parent, &ignored) &&
           add_result_columns(study, parent, depth + 1, names);
}

static bool add_result_columns(const Study *study, const Reading *reading, size_t depth, Strings *names)
{
    FromItems hidden = {0};
    Strings shown = lineage_output_names(&reading->lineage, reading->outline->root, &hidden);
    bool complete = shown.count + hidden.count > 0;
    for (size_t i = 0; i < shown.count; i++) {
        add_name(study->arena, names, shown.items[i]);
    }
    for (size_t i = 0; i < hidden.count; i++) {
        const Node *node = reading_node(reading, hidden.items[i]);
        /* One is enough to find a time in, and wide unions would render a whole project. */
        complete &= node && i < 2 && add_node_columns(study, node, depth, names);
    }
    return complete;
}

static bool same_column(const Study *study, const Trace *full, const Trace *incremental)
{
    return text_equal_folded(full->column, incremental->column) &&
           reading_node(study->full, full->table) == reading_node(study->incremental, incremental->table);
}

typedef struct {
    FromItems driving;
    bool generates;  /* a series of dates */
    Traces filtered; /* the filter's column, unless that is a load time, an update time or an id */
} Clues;

static int score_trace(const Study *study, const Clues *clues, const Trace *trace)
{
    bool drives = false;
    for (size_t i = 0; i < clues->driving.count; i++) {
        drives |= clues->driving.items[i] == trace->table;
    }
    bool filtered = false;
    for (size_t i = 0; i < clues->filtered.count; i++) {
        filtered |= same_column(study, trace, &clues->filtered.items[i]);
    }
    const Node *node = reading_node(study->full, trace->table);
    bool declared = drives && node && text_equal_folded(config_text(node, "event_time"), trace->column);
    int score = 5 * drives + 2 * (trace->steps.grain == GRAIN_EXACT) - 6 * (trace->steps.extreme != EXTREME_NONE) -
                3 * (trace->steps.zone != NULL) - 3 * (trace->steps.shift != 0);
    return trace->computed ? score - 4 : score + SCORE_CERTAIN * (filtered + declared);
}

static int score_column(const Study *study, const Clues *clues, const char *name, Traces traces)
{
    Role role = name_role(name);
    int score = 0;
    for (size_t i = 0; i < traces.count; i++) {
        int of_trace = score_trace(study, clues, &traces.items[i]);
        score = i == 0 || of_trace > score ? of_trace : score;
    }
    /* A time that comes from no input, such as the clock's, cannot divide the rows into batches. */
    if ((traces.count == 0 && !(clues->generates && role == ROLE_EVENT_TIME)) || role == ROLE_ID) {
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
                                                "closed first last latest next previous until");
        score += is_attribute ? 12 : 30 + 3 * name_has_word(name, "event occurred happened timestamp");
    }
    bool is_filtered_load = role == ROLE_LOAD_TIME && study->filter_role == ROLE_LOAD_TIME;
    return score + (is_filtered_load ? 18 : 0) + 2 * strings_contain_folded(study->config.unique_key, name);
}

static void choose_among_columns(Study *study)
{
    const Reading *full = study->full;
    Clues clues = {.driving = outline_driving(study->arena, full->outline),
                   .generates = reading_find_generator(full) > 0};
    if (study->filter && study->filter_role == ROLE_EVENT_TIME) {
        clues.filtered =
            lineage_of_expression(&study->incremental->lineage, study->filter->select, study->filter->subject);
    }
    Strings candidates = {0};
    add_name(study->arena, &candidates, study_partition(study, "field"));
    add_name(study->arena, &candidates, study->columns_known ? NULL : study->filter_column);
    for (size_t i = 0; i < study->columns.count; i++) {
        LIST_PUSH(study->arena, &candidates, study->columns.items[i]);
    }
    int best = SCORE_CANDIDATE;
    for (size_t i = 0; i < candidates.count; i++) {
        Traces traces = lineage_of_output(&full->lineage, full->outline->root, candidates.items[i]);
        int score = score_column(study, &clues, candidates.items[i], traces);
        if (score > best) {
            best = score;
            study->event_time = candidates.items[i];
            study->event_traces = traces;
        }
    }
    study->event_time_guessed = best < SCORE_CERTAIN - SCORE_CANDIDATE;
}

/* `current_date > max(day)` adds a copy of the whole input each day, whatever times its rows have. */
static bool takes_snapshots(const Study *study)
{
    const Outline *outline = study->incremental->outline;
    TimeSteps steps = {0};
    return study->filter && study->filter->bound.kind == BOUND_WATERMARK &&
           time_expression_is_clock(outline,
                                    time_expression_peel(study->arena, outline, study->filter->subject, &steps));
}

void study_choose_event_time(Study *study)
{
    study->columns_known = add_result_columns(study, study->full, 0, &study->columns);
    study->event_time = study->config.event_time;
    if (study->event_time) {
        const char *bare = text_replace(study->arena, text_replace(study->arena, study->event_time, "\"", ""), "`", "");
        study->event_traces = lineage_of_output(&study->full->lineage, study->full->outline->root, bare);
    } else if (takes_snapshots(study)) {
        study->columns_known = true;
    } else {
        choose_among_columns(study);
    }
    /* Whatever its name suggested, a filter on the column that batches go by is one on the event time. */
    if (study->filter && study->filter_role != ROLE_UPDATE_TIME && study_filters_event_time(study, study->filter)) {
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
