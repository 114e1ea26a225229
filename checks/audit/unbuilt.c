/* The rows of a node whose table may not exist yet. */
#include "checks/audit/measure.h"
#include "sql/redirect.h"

enum {
    UNBUILT_LIMIT = 200 /* models in one query */
};

/* A table that exists, or the CTE that stands for a model that does not. */
typedef struct {
    const Node *node;
    const char *name;
    const Reading *reading; /* NULL for a table */
    size_t next;            /* of its inputs */
} Part;

typedef struct {
    const Assessment *assessment;
    Arena *arena;
    LIST(Part) parts;
    LIST(size_t) path;  /* of parts that wait for their inputs */
    const Node *by_sql; /* is read through its SQL even where it has a table; or NULL */
    Nodes rebuilt_too;  /* likewise, where they can be */
    size_t unbuilt;
    Strings ctes;
} Assembly;

static const Part *find_part(const Assembly *assembly, const Node *node)
{
    for (size_t i = 0; i < assembly->parts.count; i++) {
        if (assembly->parts.items[i].node == node) {
            return &assembly->parts.items[i];
        }
    }
    return NULL;
}

static bool is_ephemeral(const Node *node)
{
    return text_equal(config_text(node, "materialized"), "ephemeral");
}

static bool read_unbuilt(Assembly *assembly, Part *part, Error *err)
{
    Arena *arena = assembly->arena;
    const Node *node = part->node;
    if (node->kind != NODE_MODEL || node->python) {
        return error_set(err, ERROR_INPUT, "%s does not exist", relation_label(arena, &node->relation));
    }
    if (++assembly->unbuilt > UNBUILT_LIMIT) {
        return error_set(err, ERROR_INPUT, "%s depends on more than %d models that have no table",
                         assembly->parts.items[0].node->name, UNBUILT_LIMIT);
    }
    ReadRequest request = read_request(assembly->assessment->study.request->reader, node);
    request.own_sql_only = true;
    if (node_is_microbatch(node)) { /* outside a batch it gives all its rows at once */
        request.model = node_with_config(arena, node, "incremental_strategy", json_string("append"));
    }
    Reading *reading = NULL;
    if (!reading_outline(arena, &request, false, &reading, err)) {
        return false;
    }
    if (reading->rendered.has_placeholders) {
        return error_set(err, ERROR_INPUT, "the SQL of %s depends on a query that its template runs", node->name);
    }
    part->reading = reading;
    part->name = is_ephemeral(node)
                     ? arena_printf(arena, "__dbt__cte__%s",
                                    node->relation.identifier.text ? node->relation.identifier.text : node->name)
                     : arena_printf(arena, "bp_unbuilt_%zu", assembly->unbuilt);
    return true;
}

static bool add_part(Assembly *assembly, const Node *node, Error *err)
{
    Db *db = assembly->assessment->request->db;
    Relation found = {0};
    Part part = {.node = node};
    if (node != assembly->by_sql && !is_ephemeral(node) &&
        !db_find(db, assembly->arena, &node->relation, &found, err)) {
        return false;
    }
    bool wants_sql = !found.identifier.text;
    for (size_t i = 0; i < assembly->rebuilt_too.count; i++) {
        wants_sql |= assembly->rebuilt_too.items[i] == node;
    }
    if (wants_sql && read_unbuilt(assembly, &part, err)) {
        LIST_PUSH(assembly->arena, &assembly->path, assembly->parts.count);
    } else if (found.identifier.text && (!wants_sql || error_is_refusal(err))) {
        part.name = sql_relation(db_sql(db, assembly->arena), &found);
    } else {
        return false;
    }
    LIST_PUSH(assembly->arena, &assembly->parts, part);
    return true;
}

static bool redirect_input(void *context, Arena *arena, const NameUse *use, Replacement *out, Error *err)
{
    const Assembly *assembly = context;
    const Part *reader = &assembly->parts.items[assembly->path.items[assembly->path.count - 1]];
    const Part *input = find_part(assembly, reading_node(reader->reading, &(FromItem){.relation = use->relation}));
    (void)err;
    if (input) {
        out->sql = input->name;
        out->alias = sql_relation(db_sql(assembly->assessment->request->db, arena),
                                  &(Relation){.identifier = use->relation.identifier});
    }
    return true;
}

static bool write_cte(Assembly *assembly, const Part *part, Error *err)
{
    const Reading *reading = part->reading;
    const char *query = outline_text(assembly->arena, reading->outline, reading->outline->root->span);
    if (!sql_redirect(assembly->arena, reading->scope.lexicon, query, redirect_input, assembly, &query, err)) {
        return false;
    }
    query = project_spell_out_locations(assembly->arena, assembly->assessment->request->project, query);
    strings_addf(assembly->arena, &assembly->ctes, "%s as (%s)", part->name, query);
    assembly->path.count--;
    return true;
}

static bool assemble(Assembly assembly, const Node *node, const char **out, Error *err)
{
    bool ok = add_part(&assembly, node, err);
    while (ok && assembly.path.count) {
        Part *part = &assembly.parts.items[assembly.path.items[assembly.path.count - 1]];
        if (part->next == part->reading->rendered.inputs.count) {
            ok = write_cte(&assembly, part, err);
        } else {
            const Node *input = part->reading->rendered.inputs.items[part->next++].node;
            ok = find_part(&assembly, input) || add_part(&assembly, input, err);
        }
    }
    if (ok) {
        const char *name = assembly.parts.items[0].name;
        *out = assembly.ctes.count ? arena_printf(assembly.arena, "(with %s select * from %s)",
                                                  strings_join(assembly.arena, assembly.ctes, ", "), name)
                                   : name;
    }
    return ok;
}

bool measure_source(const Assessment *assessment, const Node *node, const char **out, Error *err)
{
    return assemble((Assembly){assessment, assessment->study.arena, .by_sql = NULL}, node, out, err);
}

bool measure_rebuild(const Assessment *assessment, Nodes rebuilt_too, const char **out, Error *err)
{
    const Node *model = assessment->study.model;
    return assemble((Assembly){assessment, assessment->study.arena, .by_sql = model, .rebuilt_too = rebuilt_too}, model,
                    out, err);
}
