/* Puts the batch's bounds on a model's result. */
#include "convert/conditions.h"
#include "convert/edits.h"
#include "convert/template.h"

#include <string.h>

#define RESULT_ALIAS "batch_rows"

/* Whether the template ends in `select * from name` whatever the vars are, so that a WHERE can follow. */
static bool ends_in_plain_select(Arena *arena, const Lexicon *lexicon, const char *code)
{
    const char *mask = template_mask(arena, code);
    Tokens tokens = sql_code_tokens(arena, lexicon, mask);
    Tags tags = template_tags(arena, code);
    size_t last_cte = tokens.count - 5;
    if (tokens.count < 5 || !token_is(tokens.items[last_cte], ")") || !token_is(tokens.items[last_cte + 1], "select") ||
        !token_is(tokens.items[last_cte + 2], "*") || !token_is(tokens.items[last_cte + 3], "from")) {
        return false;
    }
    return !tags.count || mask + tags.items[tags.count - 1].start < tokens.items[last_cte].start;
}

static bool is_in_block(Tags tags, size_t offset)
{
    int depth = 0;
    for (size_t i = 0; i < tags.count && tags.items[i].start < offset; i++) {
        depth += tag_nesting(&tags.items[i]);
    }
    return depth > 0;
}

/* Where the subquery may start, the neatest first: at the SELECT after the CTEs, and then at the first word of SQL or
 * before the blocks around it. Neither lies in a block, which other vars could skip. */
static Offsets find_openings(Arena *arena, const Lexicon *lexicon, const char *code)
{
    const char *mask = template_mask(arena, code);
    Tokens tokens = sql_code_tokens(arena, lexicon, mask);
    Tags tags = template_tags(arena, code);
    Offsets found = {0};
    size_t at = 0;
    while (at < tokens.count && !token_is(tokens.items[at], "select")) {
        at = token_is(tokens.items[at], "(") ? token_closing(tokens, at) + 1 : at + 1;
    }
    if (at < tokens.count && !is_in_block(tags, (size_t)(tokens.items[at].start - mask))) {
        LIST_PUSH(arena, &found, (size_t)(tokens.items[at].start - mask));
    }
    size_t first = tokens.count ? (size_t)(tokens.items[0].start - mask) : 0;
    for (size_t i = tags.count; is_in_block(tags, first) && i-- > 0;) {
        first = tags.items[i].start < first ? tags.items[i].start : first;
    }
    LIST_PUSH(arena, &found, first);
    return found;
}

/* Whether the query is now `select * from (...) as batch_rows where ...`, and holds one statement. */
static bool is_wrapped(const Reading *reading)
{
    const Outline *outline = reading->outline;
    const Select *select = outline->root->branches.count == 1 ? outline->root->branches.items[0] : NULL;
    const Query *inner = select && select->from.count == 1 ? select->from.items[0].query : NULL;
    if (!inner || !inner->branches.count || !text_equal(select->from.items[0].alias, RESULT_ALIAS) ||
        select->where.end != outline->tokens.count) {
        return false;
    }
    for (size_t at = inner->span.start; at < inner->span.end; at++) {
        if (token_is(outline->tokens.items[at], ";")) {
            return false;
        }
    }
    /* BigQuery and Redshift allow that only at the top. */
    return !token_is(token_at(outline->tokens, inner->span.start + 1), "recursive");
}

bool edit_result_filter(const Cutting *cutting, Sketch *sketch, Error *err)
{
    Arena *arena = sketch->arena;
    const Study *study = cutting->study;
    const Lexicon *lexicon = study->full->scope.lexicon;
    const char *code = sketch->files.items[0].text;
    size_t length = strlen(code);
    while (length && strchr(" \t\n", code[length - 1])) {
        length--;
    }
    code = arena_strndup(arena, code, length);
    Fate fate = {.subject = study_spell_column(study, study->model, study->event_time)};
    const char *bounds = arena_printf(arena, "{%% if model.batch %%}\nwhere %s\n{%% endif %%}\n",
                                      fate_bounds(cutting, &fate, "\n  and "));
    if (ends_in_plain_select(arena, lexicon, code)) {
        *sketch = sketch_with(sketch, 0, arena_printf(arena, "%s\n%s", code, bounds));
        return true;
    }
    Offsets openings = find_openings(arena, lexicon, code);
    for (size_t i = 0; i < openings.count; i++) {
        const char *opened = edit_replace(arena, code, openings.items[i], openings.items[i], "select * from (\n");
        Sketch trial = sketch_with(sketch, 0, arena_printf(arena, "%s\n) as " RESULT_ALIAS "\n%s", opened, bounds));
        const Reading *reading = sketch_read(&trial);
        if (reading && is_wrapped(reading)) {
            *sketch = trial;
            return true;
        }
    }
    error_set(err, ERROR_INPUT, "its result must be filtered by %s, and its SQL cannot be put in a subquery",
              study->event_time);
    return error_hint(err, "Filter it by model.batch by hand. Then check it with `batchproof replay OLD NEW`.");
}
