#include "checks/replay/fingerprints.h"

#include "adapters/hash.h"

static Window span_of(const Schedules *schedules)
{
    Window span = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < schedules->each.count; i++) {
        Instants runs = schedules->each.items[i].runs;
        span.start = runs.items[0] < span.start ? runs.items[0] : span.start;
        span.end = runs.items[runs.count - 1] > span.end ? runs.items[runs.count - 1] : span.end;
    }
    return span;
}

static bool is_read(const Graph *graph, const Vertex *source)
{
    for (size_t i = 0; source->form == FORM_IN_PLACE && i < graph->tested.count; i++) {
        const TestedModel *tested = &graph->tested.items[i];
        if (!tested->problem &&
            (version_input(&tested->legacy, source) || version_input(&tested->microbatch, source))) {
            return true;
        }
    }
    return false;
}

static const char *whole_table(Sql sql, const Vertex *source)
{
    return sql_whole_table(sql, source->source.table, source->source.columns);
}

static const char *summary_query(Sql sql, const Vertex *source, Sight sight)
{
    static const Column SUM = {.name = "sum", .type = "decimal(38,0)", .kind = KIND_DECIMAL};
    const char *hash = sql_row_checksum(sql, sql_column_values(sql, source->source.columns));
    return arena_printf(sql.arena, "select %s from %s as t",
                        sql_to_text(sql, arena_printf(sql.arena, "sum(%s)", hash), &SUM),
                        source_as_seen(sql, &source->source, whole_table(sql, source), "t", sight));
}

static bool ask(Replay *replay, const char *query, const char **out, Error *err)
{
    Rows rows;
    if (!db_query_read_only(replay->db, replay->arena, query, &rows, err)) {
        return false;
    }
    *out = rows.count ? rows_text(&rows, 0, 0) : NULL;
    return true;
}

static bool price(Replay *replay, const char *query, Error *err)
{
    Usage usage = {.arena = replay->arena};
    replay->quote.unlisted++;
    if (!db_estimate(replay->db, query, &usage, err)) {
        return false;
    }
    replay->quote.read = size_sum(replay->quote.read, usage_total(&usage));
    return true;
}

bool fingerprints_take(Replay *replay, const Schedules *schedules, Fingerprints *out, Error *err)
{
    Window span = span_of(schedules);
    Plan plan;
    *out = (Fingerprints){0};
    if (!schedule_plan(replay, (Instants){&span.start, 1, 0}, &plan, err)) {
        return false;
    }
    for (size_t i = 0; i < replay->graph.vertices.count; i++) {
        Fingerprint print = {.source = replay->graph.vertices.items[i]};
        if (!is_read(&replay->graph, print.source)) {
            continue;
        }
        Sight sight = plan_sight(&plan, print.source, span.start);
        sight.loaded_by = span.end;
        print.query = summary_query(db_sql(replay->db, replay->arena), print.source, sight);
        if (scratch_is_listing(replay->scratch) ? price(replay, print.query, err)
                                                : ask(replay, print.query, &print.answer, err)) {
            LIST_PUSH(replay->arena, &out->each, print);
        } else if (!error_is_refusal(err)) { /* a source that cannot be read fails its models, with a better message */
            return false;
        }
    }
    return true;
}

static bool read_from_copy(Replay *replay, Vertex *source, Error *err)
{
    Sql sql = db_sql(replay->db, replay->arena);
    Relation copy = scratch_name(replay->scratch, "source");
    bool ok = true;
    for (size_t i = source->index + 1; ok && i < replay->graph.vertices.count; i++) {
        const Node *reader = replay->graph.vertices.items[i]->node;
        ok = source_reveal(sql.arena, replay->db, &source->source, reader ? reader->code : NULL, err);
    }
    if (!ok || !scratch_create(replay->scratch, replay->db, &copy, source_copy_query(sql, &source->source), err)) {
        return error_wrap(err, "%s changed during the replay, and could not be copied", source->label);
    }
    source_use_copy(sql, &source->source, sql_relation(sql, &copy));
    return true;
}

bool fingerprints_check(Replay *replay, Fingerprints *fingerprints, bool *any, Error *err)
{
    *any = false;
    for (size_t i = 0; i < fingerprints->each.count; i++) {
        Fingerprint *print = &fingerprints->each.items[i];
        const char *answer = print->answer;
        if (print->query && !ask(replay, print->query, &answer, err)) {
            return error_wrap(err, "checking that %s stayed the same", print->source->label);
        }
        if (text_equal(answer, print->answer)) {
            continue;
        }
        *any = true;
        print->query = NULL;
        if (!read_from_copy(replay, print->source, err)) {
            return false;
        }
        LIST_PUSH(replay->arena, &fingerprints->changed, print->source->label);
    }
    return true;
}
