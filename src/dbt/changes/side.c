#include "dbt/changes/side.h"

#include "dbt/changes/settings.h"
#include "dbt/config.h"
#include "dbt/context/relation.h"
#include "dbt/render.h"

/* Any time will do for a template that reads the clock, so long as both states see the same. */
static Instant common_clock(void)
{
    return instant_of(2025, 1, 2, 0, 0, 0);
}

Side side_read(Arena *arena, const Project *project, const Node *node)
{
    Side side = {.project = project, .node = node, .macros = macros_used_by(arena, project->macros, node)};
    Error unreadable;
    if (!render_config(arena, project, node, common_clock(), &side.timed, &unreadable)) {
        side.timed = node;
    }
    Strings templates = {0};
    LIST_PUSH(arena, &templates, node->code && !node->python ? node->code : "");
    hooks_collect(arena, node->config, &templates);
    for (size_t i = 0; i < side.macros.count; i++) {
        LIST_PUSH(arena, &templates, side.macros.items[i]->source);
    }
    for (size_t i = 0; i < templates.count; i++) {
        shape_add_mentions(arena, templates.items[i], &side.mentions);
    }
    for (size_t i = 0; i < side.mentions.vars.count; i++) { /* a var may be a template, and read further vars */
        const char *text = json_string_value(macros_var(project->macros, node->package, side.mentions.vars.items[i]));
        shape_add_mentions(arena, text ? text : "", &side.mentions);
    }
    side.mentions.reads_node |= node->python;
    return side;
}

const Lexicon *side_lexicon(const Side *side)
{
    return &side->project->target.dialect->lexicon;
}

static void print_template(Printout *printout, const RenderRequest *request, const char *jinja)
{
    Arena *arena = printout->text.arena;
    Rendered rendered = {0};
    Error err = {0};
    /* Unlike render_model, this leaves the ephemeral parents out. */
    bool ok = render_hook(arena, request, jinja, &rendered, &err);
    text_addf(&printout->text, "%s\n;%s\n;", ok ? rendered.sql : err.message,
              strings_join(arena, rendered.queries, "\n;"));
    printout->partial |= !ok || rendered.has_placeholders;
}

Printout side_print(Arena *arena, const Side *side)
{
    const Node *node = side->timed;
    Printout printout = {.text = {.arena = arena}, .partial = node->python || node->problem};
    Window batch = {common_clock() - DAY, common_clock()};
    RenderRequest request = {.project = side->project,
                             .node = node,
                             .warehouse = warehouse_replayed(side->project->target.adapter),
                             .now = common_clock()};
    Strings templates = {0};
    LIST_PUSH(arena, &templates, node->code && !node->python ? node->code : "");
    hooks_collect(arena, node->config, &templates);
    for (size_t i = 0; i < templates.count; i++) {
        print_template(&printout, &request, templates.items[i]);
    }
    request.incremental = true;
    request.batch = settings_say_microbatch(node) ? &batch : NULL;
    for (size_t i = 0; node_is_incremental(node) && i < templates.count; i++) {
        print_template(&printout, &request, templates.items[i]);
    }
    return printout;
}

/* A name for a node's table that is the same in every target, or NULL. */
static const char *portable_name(Arena *arena, const Side *side, const Relation *table)
{
    if (relation_matches(table, &side->node->relation)) {
        return "<this>";
    }
    Nodes nodes = macros_nodes_at(arena, side->project->macros, table);
    return nodes.count > 0 ? arena_printf(arena, "<%s>", nodes.items[0]->id) : NULL;
}

const char *side_portable_words(Arena *arena, const Side *side, const Printout *printout)
{
    Tokens tokens = sql_code_tokens(arena, side_lexicon(side), text_string(&printout->text));
    Text words = {.arena = arena};
    for (size_t i = 0; i < tokens.count;) {
        Relation table = {0};
        size_t end = relation_read(arena, tokens, i, &table);
        const char *name = table.schema.text ? portable_name(arena, side, &table) : NULL;
        text_addf(&words, "%s ", name ? name : arena_strndup(arena, tokens.items[i].start, tokens.items[i].length));
        i = name ? end : i + 1;
    }
    return text_string(&words);
}
