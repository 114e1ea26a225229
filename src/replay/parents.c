#include "replay/parents.h"

#include "dbt/render.h"
#include "sql/redirect.h"

const Node *parent_current(const Replay *replay, const Node *node)
{
    const Node *current = node ? project_node(replay->microbatch.project, node->id) : NULL;
    return current ? current : node;
}

bool parent_was_elsewhere(const Replay *replay, const Node *node, Relation *out)
{
    const Node *current = parent_current(replay, node);
    if (current == node || node->kind != NODE_SOURCE) {
        return false;
    }
    *out = node->relation;
    if (replay->legacy.project->options.manifest) { /* which has the schemas of another target */
        out->database = current->relation.database;
        out->schema = current->relation.schema;
    }
    return !relation_matches(out, &current->relation);
}

static bool name_by_id(void *context, Arena *arena, const NameUse *use, Replacement *out, Error *err)
{
    (void)arena, (void)err;
    const Project *project = context;
    for (size_t i = 0; !out->sql && i < project->nodes.count; i++) {
        const Node *node = project->nodes.items[i];
        if (node->enabled && relation_matches(&use->relation, &node->relation)) {
            *out = (Replacement){node->id, "input"};
        }
    }
    return true;
}

/* The words of a first build, with each table under a name that is the same for every target. */
static const char *query_words(Arena *arena, const Replay *replay, const Project *project, const Node *model)
{
    const Lexicon *lexicon = &db_dialect(replay->db)->lexicon;
    RenderRequest request = {
        .project = project, .node = model, .warehouse = replay->warehouse, .now = instant_of(2025, 1, 2, 0, 0, 0)};
    Rendered rendered;
    Error unrenderable;
    if (model->python || !render_model(arena, &request, &rendered, &unrenderable)) {
        return text_trim(arena, model->code);
    }
    const char *sql = arena_printf(arena, "%s\n%s", rendered.sql, strings_join(arena, rendered.queries, "\n"));
    if (!sql_redirect(arena, lexicon, sql, name_by_id, (void *)project, &sql, &unrenderable)) {
        return text_trim(arena, model->code);
    }
    Tokens tokens = sql_code_tokens(arena, lexicon, sql);
    Text words = {.arena = arena};
    for (size_t i = 0; i < tokens.count; i++) {
        text_addf(&words, "%.*s ", (int)tokens.items[i].length, tokens.items[i].start);
    }
    return text_string(&words);
}

static bool query_has_changed(const Replay *replay, const Node *old, const Node *current)
{
    Arena arena = {0};
    bool same = text_equal(query_words(&arena, replay, replay->legacy.project, old),
                           query_words(&arena, replay, replay->microbatch.project, current));
    arena_release(&arena);
    return !same;
}

bool parent_mixes_rows(const Replay *replay, const Project *project, const Node *model)
{
    Arena arena = {0};
    Tokens tokens =
        sql_code_tokens(&arena, &db_dialect(replay->db)->lexicon, query_words(&arena, replay, project, model));
    bool mixes = false;
    for (size_t i = 0; !mixes && i < tokens.count; i++) {
        Token token = tokens.items[i];
        Token next = token_at(tokens, i + 1);
        mixes = token_is(token, "over") || (token_is(token, "group") && token_is(next, "by")) ||
                (token_is(token, "distinct") && token_is(next, "on"));
    }
    arena_release(&arena);
    return mixes;
}

/* `seen` is by position in the current project, and keeps a diamond from being walked once for each way through it. */
static bool lineage_has_changed(const Replay *replay, const Node *current, bool *seen)
{
    const Node *old = project_node(replay->legacy.project, current->id);
    Relation elsewhere;
    if (!old || !old->enabled || !current->enabled || seen[current->position]) {
        return false;
    }
    seen[current->position] = true;
    if (current->kind != NODE_MODEL) {
        return parent_was_elsewhere(replay, old, &elsewhere);
    }
    bool changed = query_has_changed(replay, old, current);
    for (size_t i = 0; !changed && i < current->parents.count; i++) {
        changed = lineage_has_changed(replay, current->parents.items[i], seen);
    }
    return changed;
}

bool parent_has_changed(const Replay *replay, const Node *model)
{
    const Project *project = replay->microbatch.project;
    const Node *current = project_node(project, model->id);
    return current && replay->legacy.project != project &&
           lineage_has_changed(replay, current, ARENA_ARRAY(replay->arena, bool, project->nodes.count));
}
