#include "dbt/render.h"

#include "dbt/config.h"
#include "dbt/context/relation.h"

#include <string.h>

enum {
    EPHEMERAL_DEPTH_LIMIT = 200
};

/* A model and the ephemeral models that become its CTEs. */
typedef struct {
    Arena *arena;
    const RenderRequest *request;
    Rendered *out;
    Nodes started;
    Nodes finished; /* parents first */
    LIST(JinjaOutput) ctes;
    Text sql;
    bool second_try;
} Assembly;

static bool has_node(Nodes nodes, const Node *node)
{
    for (size_t i = 0; i < nodes.count; i++) {
        if (nodes.items[i] == node) {
            return true;
        }
    }
    return false;
}

static bool render_text(Assembly *assembly, const RenderRequest *request, const char *text, Scope *scope,
                        JinjaOutput *out, Error *err)
{
    Arena *arena = assembly->arena;
    *scope = scope_of(arena, PHASE_RUN, request->project->macros, request->node);
    scope->request = request;
    scope->full_refresh = request->full_refresh;
    scope->rendered = assembly->out;
    scope->now = request->now;
    scope->overrides = request->vars;
    scope->second_try = assembly->second_try;
    JinjaSource source = {.text = text, .file = project_path(arena, request->project, request->node->path)};
    const Template *template = NULL;
    return jinja_parse(arena, &source, &template, err) && jinja_render(scope_start(scope, err), template, out);
}

static bool render_code(Assembly *assembly, const RenderRequest *request, Scope *scope, JinjaOutput *out, Error *err)
{
    const Node *node = request->node;
    if (node->problem) {
        *err = *node->problem;
        return false;
    }
    if (node->python || !node->code) {
        return error_set(err, ERROR_INPUT, "%s is not a SQL model, so it has no SQL to render", node->name);
    }
    return render_text(assembly, request, node->code, scope, out, err);
}

static bool render_ephemerals(Assembly *assembly, const Scope *child, Error *err)
{
    for (size_t i = 0; i < child->inputs.count; i++) {
        const InputUse *use = &child->inputs.items[i]->use;
        if (!node_is_ephemeral(use->node) || has_node(assembly->finished, use->node)) {
            continue;
        }
        if (has_node(assembly->started, use->node)) {
            error_set(err, ERROR_INPUT, "the ephemeral model %s depends on itself", use->node->name);
            return error_locate(err, use->file, use->line);
        }
        if (assembly->started.count - assembly->finished.count == EPHEMERAL_DEPTH_LIMIT) {
            error_set(err, ERROR_INPUT, "ephemeral models refer to each other more than %d deep",
                      EPHEMERAL_DEPTH_LIMIT);
            return error_locate(err, use->file, use->line);
        }
        LIST_PUSH(assembly->arena, &assembly->started, use->node);
        /* A batch filters the CTE from outside, and not what the CTE reads. */
        RenderRequest request = *assembly->request;
        request.node = use->node;
        request.incremental = false;
        request.batch = NULL;
        Scope scope;
        JinjaOutput output;
        if (!render_code(assembly, &request, &scope, &output, err) || !render_ephemerals(assembly, &scope, err)) {
            return false;
        }
        LIST_PUSH(assembly->arena, &assembly->finished, use->node);
        LIST_PUSH(assembly->arena, &assembly->ctes, output);
    }
    return true;
}

static int line_at(const char *text, size_t offset, JinjaOrigin origin)
{
    for (size_t i = origin.offset; origin.verbatim && i < offset && text[i]; i++) {
        origin.line += text[i] == '\n';
    }
    return origin.line;
}

/* Copies the bytes from `start` up to `end`, with their origins. */
static void add_part(Assembly *assembly, const JinjaOutput *output, size_t start, size_t end)
{
    for (size_t i = 0; i < output->origins.count; i++) {
        JinjaOrigin origin = output->origins.items[i];
        size_t first = origin.offset > start ? origin.offset : start;
        size_t next = i + 1 < output->origins.count ? output->origins.items[i + 1].offset : end;
        if (first < next && first < end) {
            SqlOrigin moved = {assembly->sql.length + first - start, origin.file, line_at(output->text, first, origin),
                               origin.verbatim};
            LIST_PUSH(assembly->arena, &assembly->out->origins, moved);
        }
    }
    text_add_bytes(&assembly->sql, output->text + start, end - start);
}

/* The CTEs join the model's own WITH, or get one. */
static void assemble(Assembly *assembly, const JinjaOutput *model)
{
    size_t split = 0;
    bool has_with = false;
    if (assembly->ctes.count) {
        Tokens tokens =
            sql_code_tokens(assembly->arena, &assembly->request->project->target.dialect->lexicon, model->text);
        has_with = token_is(token_at(tokens, 0), "with");
        if (has_with) {
            Token last = token_at(tokens, token_is(token_at(tokens, 1), "recursive") ? 1 : 0);
            split = (size_t)(last.start - model->text) + last.length;
        }
        add_part(assembly, model, 0, split);
        text_add(&assembly->sql, has_with ? "" : "with");
    }
    for (size_t i = 0; i < assembly->ctes.count; i++) {
        const JinjaOutput *cte = &assembly->ctes.items[i];
        text_addf(&assembly->sql, " %s as (\n", ephemeral_name(assembly->arena, assembly->finished.items[i]));
        add_part(assembly, cte, 0, strlen(cte->text));
        text_add(&assembly->sql, has_with || i + 1 < assembly->ctes.count ? "\n)," : "\n)\n");
    }
    add_part(assembly, model, split, strlen(model->text));
}

static void finish(Assembly *assembly, const Scope *scope, const JinjaOutput *output)
{
    assemble(assembly, output);
    assembly->out->sql = text_string(&assembly->sql);
    for (size_t i = 0; i < scope->inputs.count; i++) {
        InputUse use = scope->inputs.items[i]->use;
        use.opted_out = use.opted_out && !scope->inputs.items[i]->printed;
        LIST_PUSH(assembly->arena, &assembly->out->inputs, use);
    }
}

static bool render_whole(Arena *arena, const RenderRequest *request, bool second_try, Rendered *out, Error *err)
{
    *out = (Rendered){.sql_header = config_text(request->node, "sql_header")};
    Assembly assembly = {
        .arena = arena, .request = request, .out = out, .sql = {.arena = arena}, .second_try = second_try};
    Scope scope;
    JinjaOutput output;
    if (!render_code(&assembly, request, &scope, &output, err) ||
        (!request->own_sql_only && !render_ephemerals(&assembly, &scope, err))) {
        return false;
    }
    finish(&assembly, &scope, &output);
    return true;
}

/* A template may check the database's answers, and refuse placeholders. It then gets a second try, in which one equals
 * any text that it is compared with, and the command is `dbt compile`, under which dbt_utils forgives missing columns.
 */
bool render_model(Arena *arena, const RenderRequest *request, Rendered *out, Error *err)
{
    Error first = {0};
    Error second = {0};
    if (render_whole(arena, request, false, out, &first) ||
        (out->has_placeholders && first.kind == ERROR_INPUT && render_whole(arena, request, true, out, &second))) {
        return true;
    }
    *err = first;
    project_blame_packages(request->project, err);
    return out->has_placeholders &&
           error_hint(err, "Placeholders stood for what the database would answer. Pass --db for the real answers.");
}

bool render_hook(Arena *arena, const RenderRequest *request, const char *hook, Rendered *out, Error *err)
{
    *out = (Rendered){0};
    Assembly assembly = {.arena = arena, .request = request, .out = out, .sql = {.arena = arena}};
    Scope scope;
    JinjaOutput output;
    if (!render_text(&assembly, request, hook, &scope, &output, err)) {
        return project_blame_packages(request->project, err);
    }
    finish(&assembly, &scope, &output);
    return true;
}

void rendered_origin(const Rendered *rendered, size_t offset, const char **file, int *line)
{
    *file = NULL;
    *line = 0;
    for (size_t i = rendered->origins.count; i-- > 0;) {
        SqlOrigin origin = rendered->origins.items[i];
        if (origin.offset <= offset || i == 0) {
            *file = origin.file;
            *line = line_at(rendered->sql, offset, origin);
            return;
        }
    }
}
