#include "model/run_stamps.h"

#include "model/memory.h"

#include <string.h>

#define RANDOM_CALLS "random rand uuid uuidv4 uuidv7 gen_random_uuid uuid_generate_v4 uuid_string generate_uuid nextval"

typedef struct {
    Strand *strand;
    bool kept;
} Lead;

/* The formulas of a column as a run at `now` has them. Empty where one asks a query of its own. */
static Strings formulas_at(Arena *arena, ModelReader *reader, const Strand *strand, Instant now, bool *by_chance)
{
    ReadRequest request = read_request(reader, strand->table->node);
    request.now = now;
    Reading *reading = NULL;
    Error unreadable;
    if (!reading_outline(arena, &request, false, &reading, &unreadable)) {
        return (Strings){0};
    }
    Sql sql = {arena, request.project->target.dialect};
    Tokens tokens = reading->outline->tokens;
    Spans spans = lineage_formulas(&reading->lineage, reading->outline->root, strand->column);
    Strings texts = {0};
    for (size_t i = 0; i < spans.count; i++) {
        for (size_t at = spans.items[i].start; at < spans.items[i].end; at++) {
            if (token_in(token_at(tokens, at), "select over")) {
                return (Strings){0};
            }
            *by_chance |= token_in(token_at(tokens, at), RANDOM_CALLS) && token_is(token_at(tokens, at + 1), "(");
        }
        const char *text = outline_text(arena, reading->outline, spans.items[i]);
        *by_chance |= strstr(text, FIXED_INVOCATION_ID) != NULL;
        LIST_PUSH(arena, &texts, sql_stop_clock(sql, text, now));
    }
    return texts;
}

static bool follows_run(ModelReader *reader, const Strand *strand)
{
    Arena arena = {0};
    bool by_chance = false;
    Strings first = formulas_at(&arena, reader, strand, instant_of(2025, 1, 2, 0, 0, 0), &by_chance);
    Strings later =
        first.count ? formulas_at(&arena, reader, strand, instant_of(2026, 2, 3, 1, 1, 1), &by_chance) : first;
    bool follows = first.count && (by_chance || !strings_equal(first, later));
    arena_release(&arena);
    return follows;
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
            stamp = !follows_run(reader, lead.strand) ? RUN_STAMP_NONE : lead.kept ? RUN_STAMP_KEPT : stamp;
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
