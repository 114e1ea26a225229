#include "model/totals.h"

#include "model/memory.h"
#include "model/study.h"

static Total of_formula(const Outline *outline, Span span)
{
    static const char *const CALLS[] = {[TOTAL_COUNT] = "count count_if countif",
                                        [TOTAL_SUM] = "sum approx_count_distinct",
                                        [TOTAL_LEAST] = "min",
                                        [TOTAL_GREATEST] = "max row_number rank dense_rank"};
    for (size_t at = span.start; at < span.end; at++) {
        for (Total total = TOTAL_COUNT; total < COUNT_OF(CALLS); total++) {
            if (token_in(token_at(outline->tokens, at), CALLS[total]) &&
                token_is(token_at(outline->tokens, at + 1), "(")) {
                return total == TOTAL_COUNT && token_is(token_at(outline->tokens, at + 2), "distinct") ? TOTAL_SUM
                                                                                                       : total;
            }
        }
    }
    return span_aggregates(outline, span) ? TOTAL_OTHER : TOTAL_NONE;
}

/* By anything but a number, which only changes the unit. */
static bool divides_totals(const Outline *outline, Span span)
{
    bool divides = false;
    for (size_t at = span.start; at < span.end; at++) {
        Token token = token_at(outline->tokens, at);
        divides |= token_in(token, "safe_divide div0 div0null try_divide") ||
                   (token_is(token, "/") && token_at(outline->tokens, at + 1).kind != TOKEN_NUMBER);
    }
    return divides;
}

static Total of_strand(Arena *arena, ModelReader *reader, const Strand *strand)
{
    const Reading *known = strand->column ? reader_reading(reader, strand->table->node, false) : NULL;
    if (!known) {
        return TOTAL_NONE;
    }
    const Reading *reading = reading_borrow(arena, known);
    Spans formulas = lineage_formulas(&reading->lineage, reading->outline->root, strand->column);
    Total total = TOTAL_NONE;
    bool divides = false;
    for (size_t i = 0; !total && i < formulas.count; i++) {
        total = of_formula(reading->outline, formulas.items[i]);
        divides |= divides_totals(reading->outline, formulas.items[i]);
    }
    return total && divides ? TOTAL_OTHER : total;
}

Total model_total(ModelReader *reader, const Node *model, const char *column)
{
    Arena arena = {0};
    Strands above = strand_ancestry(&arena, reader, reader_strand(reader, reader_known(reader, model), column));
    Total total = TOTAL_NONE;
    for (size_t i = 0; !total && i < above.count; i++) {
        total = of_strand(&arena, reader, above.items[i]);
    }
    arena_release(&arena);
    return total;
}
