#include "model/run_stamps.h"

#include "base/json.h"
#include "model/memory.h"
#include "model/study.h"
#include "model/totals.h"

#include <string.h>

typedef struct {
    Strand *strand;
    bool kept;
} Lead;

/* The formulas of a column, as one run has them. */
typedef struct {
    Strings texts; /* empty where one reads other rows, or makes them as a date spine does */
    bool by_chance;
    bool reads_columns;
} Formulas;

static Formulas formulas_at(Arena *arena, ModelReader *reader, const Strand *strand, Instant now)
{
    ReadRequest request = read_request(reader, strand->table->node);
    request.now = now;
    Reading *reading = NULL;
    Error unreadable;
    if (!reading_outline(arena, &request, false, &reading, &unreadable)) {
        return (Formulas){0};
    }
    Sql sql = {arena, request.project->target.dialect};
    Tokens tokens = reading->outline->tokens;
    Spans spans = lineage_formulas(&reading->lineage, reading->outline->root, strand->column);
    Formulas found = {.reads_columns =
                          lineage_of_output(&reading->lineage, reading->outline->root, strand->column).count > 0};
    for (size_t i = 0; i < spans.count; i++) {
        for (size_t at = spans.items[i].start; at < spans.items[i].end; at++) {
            if (token_in(token_at(tokens, at), "select over " SERIES_WORDS)) {
                return (Formulas){0};
            }
            found.by_chance |= token_in(token_at(tokens, at), RANDOM_CALLS) && token_is(token_at(tokens, at + 1), "(");
        }
        const char *text = outline_text(arena, reading->outline, spans.items[i]);
        found.by_chance |= strstr(text, FIXED_INVOCATION_ID) != NULL;
        found.reads_columns |= span_aggregates(reading->outline, spans.items[i]);
        LIST_PUSH(arena, &found.texts, sql_stop_clock(sql, text, now));
    }
    return found;
}

static bool follows_run(ModelReader *reader, const Strand *strand, bool may_read_columns)
{
    Arena arena = {0};
    Formulas first = formulas_at(&arena, reader, strand, instant_of(2025, 1, 2, 0, 0, 0));
    bool follows =
        first.texts.count && (may_read_columns || !first.reads_columns) &&
        (first.by_chance ||
         !strings_equal(first.texts, formulas_at(&arena, reader, strand, instant_of(2026, 2, 3, 1, 1, 1)).texts));
    arena_release(&arena);
    return follows;
}

bool model_column_ages(ModelReader *reader, const Node *model, const char *column)
{
    Arena arena = {0};
    Strands above = strand_ancestry(&arena, reader, reader_strand(reader, reader_known(reader, model), column));
    bool ages = false;
    for (size_t i = 0; i < above.count; i++) {
        const Node *node = above.items[i]->table->node;
        ages |= node && node->kind == NODE_MODEL && follows_run(reader, above.items[i], true);
    }
    arena_release(&arena);
    return ages && model_total(reader, model, column) == TOTAL_NONE;
}

RunStamp model_run_stamp(ModelReader *reader, const Node *model, const char *column)
{
    Arena arena = {0};
    LIST(Lead) leads = {0};
    LIST_PUSH(&arena, &leads, (Lead){reader_strand(reader, reader_known(reader, model), column), false});
    RunStamp stamp = RUN_STAMP_FRESH;
    for (size_t next = 0; stamp && next < leads.count; next++) {
        Lead lead = leads.items[next];
        const Node *node = lead.strand->table->node;
        if (!node || node->kind != NODE_MODEL || !reader_reading(reader, node, false)) {
            stamp = RUN_STAMP_NONE;
            break;
        }
        lead.kept |= next > 0 && node_is_incremental(node);
        Links sources = strand_sources(reader, lead.strand);
        if (!sources.count) {
            stamp = !follows_run(reader, lead.strand, false) ? RUN_STAMP_NONE : lead.kept ? RUN_STAMP_KEPT : stamp;
        }
        for (size_t i = 0; i < sources.count; i++) {
            bool met = false;
            for (size_t k = 0; k < leads.count; k++) {
                met |= leads.items[k].strand == sources.items[i].to;
            }
            stamp = sources.items[i].plain ? stamp : RUN_STAMP_NONE;
            if (!met) {
                LIST_PUSH(&arena, &leads, (Lead){sources.items[i].to, lead.kept});
            }
        }
    }
    arena_release(&arena);
    return stamp;
}

static bool keeps_snapshots_by(Arena *arena, const Node *node, const char *column)
{
    return node_is_incremental(node) &&
           (strings_contain_folded(json_strings(arena, json_object_get(node->config, "unique_key")), column) ||
            text_equal_folded(json_text(json_object_get(node->config, "partition_by"), "field"), column) ||
            text_equal_folded(config_text(node, "event_time"), column));
}

bool model_time_is_run_stamp(ModelReader *reader, const Node *model, const char *column)
{
    Arena arena = {0};
    Strand *own = reader_strand(reader, reader_known(reader, model), column);
    Strands above = strand_ancestry(&arena, reader, own);
    bool is_stamp = strand_origin(reader, own).clock;
    for (size_t i = 0; is_stamp && i < above.count; i++) {
        Strand *strand = above.items[i];
        const Node *node = strand->table->node;
        is_stamp = node && !keeps_snapshots_by(&arena, node, strand->column) &&
                   (strand_sources(reader, strand).count || model_run_stamp(reader, node, strand->column));
    }
    arena_release(&arena);
    return is_stamp;
}
