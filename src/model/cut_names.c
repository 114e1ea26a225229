#include "model/cut_names.h"

#include "dbt/config.h"

#include <string.h>

bool reading_cuts(const Reading *reading, const FromItem *table)
{
    size_t offset = outline_offset(reading->outline, table->span.start);
    return offset >= strlen(CUT_MARK) && text_starts_with(reading->outline->sql + offset - strlen(CUT_MARK), CUT_MARK);
}

static const Node *node_after(const Reading *reading, const char *mark)
{
    Arena *arena = reading->lineage.arena;
    const char *name = mark + strlen(CUT_MARK);
    Tokens tokens = sql_code_tokens(arena, reading->scope.lexicon, arena_strndup(arena, name, strcspn(name, "\n")));
    FromItem item = {0};
    relation_read(arena, tokens, 0, &item.relation);
    return reading_node(reading, &item);
}

static const FromItem *table_at(const Reading *reading, size_t token)
{
    Selects selects = reading->outline->selects;
    for (size_t i = 0; i < selects.count; i++) {
        for (size_t k = 0; k < selects.items[i]->from.count; k++) {
            if (selects.items[i]->from.items[k].span.start == token) {
                return &selects.items[i]->from.items[k];
            }
        }
    }
    return NULL;
}

static void add_names_in_sql(const Reading *reading, CutNames *names)
{
    const Outline *outline = reading->outline;
    size_t token = 0;
    for (const char *mark = strstr(outline->sql, CUT_MARK); mark; mark = strstr(mark + 1, CUT_MARK)) {
        while (token < outline->tokens.count &&
               outline->tokens.items[token].start + outline->tokens.items[token].length <= mark) {
            token++;
        }
        const char *start = token_at(outline->tokens, token).start;
        bool is_name = start == mark + strlen(CUT_MARK);
        const FromItem *item = is_name ? table_at(reading, token) : NULL;
        const Node *node = node_after(reading, mark);
        if (node && token < outline->tokens.count && (is_name || start < mark)) {
            LIST_PUSH(reading->lineage.arena, names,
                      (CutName){node, item ? NAMED_AS_TABLE : NAMED_IN_TEXT, item, token});
        }
    }
}

CutNames reading_cut_names(const Reading *reading)
{
    CutNames names = {0};
    add_names_in_sql(reading, &names);
    size_t earlier = 0;
    for (size_t i = 0; i < reading->rendered.queries.count; i++) {
        const char *query = reading->rendered.queries.items[i];
        size_t marks = 0;
        for (const char *mark = strstr(query, CUT_MARK); mark; mark = strstr(mark + 1, CUT_MARK), marks++) {
            const Node *node = node_after(reading, mark);
            size_t position = earlier + (size_t)(mark - query) - marks * strlen(CUT_MARK);
            if (node) {
                LIST_PUSH(reading->lineage.arena, &names, (CutName){node, NAMED_IN_QUERY, NULL, position});
            }
        }
        earlier += strlen(query) - marks * strlen(CUT_MARK);
    }
    return names;
}

Place cut_name_place(const Reading *reading, const CutName *name)
{
    for (size_t i = 0; name->naming == NAMED_IN_QUERY && i < reading->rendered.inputs.count; i++) {
        const InputUse *use = &reading->rendered.inputs.items[i];
        if (use->node == name->node && !use->opted_out) {
            return (Place){use->file, use->line};
        }
    }
    return reading_place(reading, name->position);
}

Nodes hooks_cut_inputs(Arena *arena, const ReadRequest *request)
{
    static const char *const KINDS[] = {"pre-hook", "post-hook"};
    Nodes nodes = {0};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        Strings hooks = config_hooks(arena, request->model, KINDS[i]);
        for (size_t k = 0; k < hooks.count; k++) {
            Reading hook = {.lineage.arena = arena, .scope.lexicon = &request->project->target.dialect->lexicon};
            Error ignored;
            bool rendered =
                render_hook(arena, reading_request(arena, request, true), hooks.items[k], &hook.rendered, &ignored);
            for (const char *mark = rendered ? strstr(hook.rendered.sql, CUT_MARK) : NULL; mark;
                 mark = strstr(mark + 1, CUT_MARK)) {
                const Node *node = node_after(&hook, mark);
                if (node) {
                    LIST_PUSH(arena, &nodes, node);
                }
            }
        }
    }
    return nodes;
}
