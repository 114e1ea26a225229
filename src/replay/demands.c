#include "replay/demands.h"

#include "adapters/partition_filters.h"
#include "base/json.h"
#include "model/cut_names.h"
#include "sql/hidden.h"

typedef struct {
    Sql sql;
    const char *column;
    bool is_hidden; /* an ingestion time, which has several names */
} Wanted;

static bool names_it(const Wanted *wanted, Tokens tokens, Span span)
{
    for (size_t at = span.start; at < span.end; at++) {
        const char *name = token_is_name(tokens.items[at]) ? token_text(wanted->sql.arena, tokens.items[at]) : "";
        if (text_equal_folded(name, wanted->column) ||
            (wanted->is_hidden && hidden_name(wanted->sql.arena, &wanted->sql.dialect->lexicon, name))) {
            return true;
        }
    }
    return false;
}

static bool has_condition_on(const Wanted *wanted, const Outline *outline)
{
    bool has = false;
    for (size_t i = 0; !has && i < outline->selects.count; i++) {
        const Select *select = outline->selects.items[i];
        has = names_it(wanted, outline->tokens, select->where) || names_it(wanted, outline->tokens, select->having) ||
              names_it(wanted, outline->tokens, select->qualify);
        for (size_t k = 0; k < select->from.count; k++) {
            has |= names_it(wanted, outline->tokens, select->from.items[k].condition) ||
                   names_it(wanted, outline->tokens, select->from.items[k].using_columns);
        }
    }
    return has;
}

/* A column that is given another name, also by its place in a union, may be filtered under that. */
static bool may_be_filtered(const Wanted *wanted, const Outline *outline)
{
    for (size_t i = 0; i < outline->selects.count; i++) {
        const Select *select = outline->selects.items[i];
        for (size_t k = 0; k < select->items.count; k++) {
            const SelectItem *item = &select->items.items[k];
            if (select->query->branches.count > 1 || (names_it(wanted, outline->tokens, item->expression) &&
                                                      !text_equal_folded(item->name, wanted->column))) {
                return true;
            }
        }
    }
    return outline->too_deep || has_condition_on(wanted, outline);
}

static bool is_filtered_by_dbt(const Wanted *wanted, const Node *input)
{
    const char *event_time = config_text(input, "event_time");
    Tokens tokens = sql_code_tokens(wanted->sql.arena, &wanted->sql.dialect->lexicon, event_time ? event_time : "");
    return names_it(wanted, tokens, (Span){0, tokens.count});
}

static const FromItem *find_unfiltered(const Wanted *wanted, const Reading *reading, const Node *input)
{
    for (size_t i = 0; i < reading->selects.count; i++) {
        const Select *select = reading->selects.items[i];
        for (size_t k = 0; k < select->from.count; k++) {
            const FromItem *item = &select->from.items[k];
            if (reading_node(reading, item) == input &&
                !(reading_cuts(reading, item) && is_filtered_by_dbt(wanted, input))) {
                return item;
            }
        }
    }
    return NULL;
}

/* A model that is played has its demand from its config, since dbt may be about to build it anew. */
static bool demanded_column(const Replay *replay, const Vertex *input, const char **out, Error *err)
{
    const json_t *config = input->node->config;
    const json_t *partitions = json_object_get(config, "partition_by");
    if (input->form == FORM_IN_PLACE) {
        return db_demanded_column(replay->db, replay->arena, &input->node->relation, out, err);
    }
    bool demands = vertex_has_table(input) && json_is_true(json_object_get(config, "require_partition_filter")) &&
                   !json_is_true(json_object_get(partitions, "time_ingestion_partitioning"));
    *out = demands ? json_text(partitions, "field") : NULL;
    return true;
}

bool demands_check(const Replay *replay, const Vertex *model, Error *err)
{
    Arena *arena = replay->arena;
    Sql sql = db_sql(replay->db, arena);
    ReadRequest request = read_request(model->home->reader, model->node);
    Reading *reading = NULL;
    Error unreadable;
    if (!db_may_demand_filters(replay->db) || !node_is_microbatch(model->node) ||
        !reading_make(arena, &request, true, &reading, &unreadable) || reading->rendered.has_placeholders) {
        return true;
    }
    for (size_t i = 0; i < model->parents.count; i++) {
        const Edge *input = &model->parents.items[i];
        Wanted wanted = {.sql = sql};
        if (input->node && !input->vertex->problem && !demanded_column(replay, input->vertex, &wanted.column, err)) {
            return false;
        }
        wanted.is_hidden = wanted.column && hidden_name(arena, &sql.dialect->lexicon, wanted.column);
        const FromItem *item = wanted.column ? find_unfiltered(&wanted, reading, input->node) : NULL;
        if (item && !may_be_filtered(&wanted, reading->outline)) {
            Place place = reading_place(reading, item->span.start);
            error_set(err, ERROR_INPUT,
                      "dbt would fail here: %s has require_partition_filter, and %s has no condition on its partition "
                      "column %s",
                      input->vertex->label, model->label, wanted.column);
            error_locate(err, place.file, place.line);
            return wanted.is_hidden
                       ? error_hint(err,
                                    "Read it with .render(), and filter both %s and its event time by model.batch.",
                                    wanted.column)
                       : error_hint(err, "Add a condition on %s that every row of a batch meets.", wanted.column);
        }
    }
    return true;
}
