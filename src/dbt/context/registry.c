#include "dbt/context/registry.h"

#include "base/assets.h"

#include <string.h>

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define DEFAULT_PREFIX "default__"

static void index_add(json_t *index, const char *name, size_t position)
{
    if (!json_object_get(index, name)) {
        json_object_set_new_nocheck(index, name, json_array());
    }
    json_array_append_new(json_object_get(index, name), json_integer((json_int_t)position));
}

static size_t index_at(const json_t *positions, size_t i)
{
    return (size_t)json_integer_value(json_array_get(positions, i));
}

/* ---- Macros ---- */

static void add_macro(Macros *macros, const char *package, const char *path, Definition definition,
                      const Error *problem)
{
    Macro *macro = ARENA_NEW(macros->arena, Macro);
    *macro = (Macro){{package, definition.name, path, definition.line, definition.source}, definition, problem};
    index_add(macros->macro_index, definition.name, macros->all.count);
    const char *separator = strstr(definition.name, "__");
    if (separator) {
        index_add(macros->macro_index, separator + 2, macros->all.count);
    }
    LIST_PUSH(macros->arena, &macros->all, macro);
}

/* It is never run, and is kept so that one which replaces dbt's own can be noticed. */
static void add_materialization(Macros *macros, const char *package, const char *path, Definition definition)
{
    Error *problem = ARENA_NEW(macros->arena, Error);
    error_set(problem, ERROR_INPUT, "the materialization %s cannot be called", definition.name);
    definition.name = arena_printf(macros->arena, "materialization_%s", definition.name);
    add_macro(macros, package, path, definition, problem);
}

static bool add_template(Macros *macros, const char *package, const char *path, JinjaSource source, Error *err)
{
    const Template *template = NULL;
    source.block_tags = "test data_test materialization snapshot docs";
    if (!jinja_parse(macros->arena, &source, &template, err)) {
        return false;
    }
    Definitions definitions = jinja_definitions(template);
    for (size_t i = 0; i < definitions.count; i++) {
        if (text_equal(definitions.items[i].tag, "macro")) {
            add_macro(macros, package, path, definitions.items[i], NULL);
        } else if (text_equal(definitions.items[i].tag, "materialization")) {
            add_materialization(macros, package, path, definitions.items[i]);
        }
    }
    return true;
}

/* The next {% that `word` follows, outside comments, or NULL. *after is the end of the word. */
static const char *find_tag(const char *text, const char *word, const char **after)
{
    for (const char *at = strchr(text, '{'); at; at = strchr(at + 1, '{')) {
        const char *comment_end = at[1] == '#' ? strstr(at, "#}") : NULL;
        if (comment_end) {
            at = comment_end;
        } else if (at[1] == '%') {
            const char *first = at + 2 + strspn(at + 2, "-+ \t\n");
            if (text_starts_with(first, word) && strspn(first, NAME_BYTES) == strlen(word)) {
                *after = first + strlen(word);
                return at;
            }
        }
    }
    return NULL;
}

/* For a file that does not parse as a whole: its sound macros still work, and the others fail when called. */
static void add_one_by_one(Macros *macros, const char *package, const char *path, JinjaSource file)
{
    const char *counted = file.text;
    const char *rest = file.text;
    const char *start = NULL;
    int line = 1;
    while ((start = find_tag(rest, "macro", &rest))) {
        const char *name = rest + strspn(rest, " \t\n");
        const char *close = find_tag(rest, "endmacro", &rest) ? strstr(rest, "%}") : NULL;
        rest = close ? close + 2 : rest + strlen(rest);
        for (; counted < start; counted++) {
            line += *counted == '\n';
        }
        const char *text = arena_strndup(macros->arena, start, (size_t)(rest - start));
        Error *problem = ARENA_NEW(macros->arena, Error);
        JinjaSource source = {.text = text, .file = file.file, .first_line = line};
        if (!add_template(macros, package, path, source, problem)) {
            name = arena_strndup(macros->arena, name, strspn(name, NAME_BYTES));
            add_macro(macros, package, path, (Definition){.name = name, .line = line, .source = text}, problem);
        }
    }
}

static void add_file(Macros *macros, const char *package, const char *path, JinjaSource source)
{
    Error err = {0};
    if (!add_template(macros, package, path, source, &err)) {
        add_one_by_one(macros, package, path, source);
    }
}

/* Each built-in default__NAME gets a NAME of the same signature, which dispatches. */
static void add_dispatchers(Macros *macros)
{
    Arena *arena = macros->arena;
    Text text = {.arena = arena};
    for (size_t i = 0; i < macros->all.count; i++) {
        const MacroSource *source = &macros->all.items[i]->source;
        if (!text_starts_with(source->name, DEFAULT_PREFIX)) {
            continue;
        }
        const char *name = source->name + strlen(DEFAULT_PREFIX);
        const char *open = strchr(source->source, '(');
        const char *signature = arena_strndup(arena, open + 1, (size_t)(strstr(open, ") -%}") - open - 1));
        Strings parameters = strings_split(arena, signature, ' ');
        for (size_t p = 0; p < parameters.count; p++) {
            parameters.items[p] = arena_strndup(arena, parameters.items[p], strspn(parameters.items[p], NAME_BYTES));
        }
        text_addf(&text, "{%% macro %s(%s) %%}{{ return(adapter.dispatch('%s', 'dbt')(%s)) }}{%% endmacro %%}", name,
                  signature, name, strings_join(arena, parameters, ", "));
    }
    add_file(macros, BUILT_IN_PACKAGE, NULL, (JinjaSource){.text = text_string(&text), .file = BUILT_IN_PACKAGE});
}

/* Whose macros dispatch tries, in order. */
static Strings dispatch_prefixes(Arena *arena, const Macros *macros)
{
    const Warehouse *adapter = macros->project->target.adapter;
    const char *parent = adapter->parent ? adapter->parent : "";
    return strings_split(arena, arena_printf(arena, "%s %s default", adapter->name, parent), ' ');
}

static void add_listed_macros(Macros *macros, const Warehouse *adapter)
{
    Text text = {.arena = macros->arena};
    for (const Synonym *macro = adapter->macros; macro && macro->from; macro++) {
        text_addf(&text, "{%% macro %s__%s -%%} %s {%%- endmacro %%}", adapter->name, macro->from, macro->to);
    }
    add_file(macros, BUILT_IN_PACKAGE, NULL, (JinjaSource){.text = text_string(&text), .file = BUILT_IN_PACKAGE});
}

Macros *macros_new(Arena *arena, const Project *project, const json_t *cli_vars)
{
    Macros *macros = ARENA_NEW(arena, Macros);
    *macros = (Macros){.arena = arena,
                       .project = project,
                       .cli_vars = cli_vars,
                       .loaded_at = instant_now(),
                       .macro_index = json_adopt(arena, json_object()),
                       .node_index = json_adopt(arena, json_object()),
                       .table_index = json_adopt(arena, json_object())};
    macros_add_package(macros, BUILT_IN_PACKAGE, NULL);
    Strings files = dispatch_prefixes(arena, macros);
    LIST_PUSH(arena, &files, "context");
    for (size_t i = 0; i < files.count; i++) {
        const char *text = asset_text(arena_printf(arena, "macros/%s.sql", files.items[i]));
        if (text) { /* an adapter need have no macros of its own */
            add_file(macros, BUILT_IN_PACKAGE, NULL, (JinjaSource){.text = text, .file = BUILT_IN_PACKAGE});
        }
    }
    add_listed_macros(macros, project->target.adapter);
    add_dispatchers(macros);
    return macros;
}

void macros_add_package(Macros *macros, const char *package, const json_t *vars)
{
    LIST_PUSH(macros->arena, &macros->packages, (Package){arena_strdup(macros->arena, package), vars});
}

void macros_set_dispatch(Macros *macros, const json_t *dispatch)
{
    macros->dispatch = dispatch;
}

static bool is_built_in(const char *package)
{
    bool of_adapter = text_starts_with(package, "dbt_") && warehouse_for_type(package + 4);
    return of_adapter || text_equal(package, BUILT_IN_PACKAGE);
}

void macros_add_file(Macros *macros, const char *package, const char *path, const char *text)
{
    if (is_built_in(package) && !text_equal(package, macros->project->name)) {
        return;
    }
    if (!macros_package(macros, package)) {
        macros_add_package(macros, package, NULL);
    }
    path = arena_strdup(macros->arena, path);
    add_file(macros, macros_package(macros, package)->name, path,
             (JinjaSource){.text = text, .file = project_path(macros->arena, macros->project, path)});
}

const Project *project_with_macro_file(Arena *arena, const Project *project, const char *path, const char *text)
{
    const Macros *old = project->macros;
    Macros edited = {.arena = arena, .macro_index = json_adopt(arena, json_object())};
    add_file(&edited, project->name, path, (JinjaSource){.text = text, .file = project_path(arena, project, path)});
    Project *copy = ARENA_NEW(arena, Project);
    Macros *macros = ARENA_NEW(arena, Macros);
    *copy = *project;
    *macros = *old;
    copy->macros = macros;
    macros->project = copy;
    macros->all.items = ARENA_ARRAY(arena, const Macro *, old->all.count);
    for (size_t i = 0, next = 0; i < old->all.count; i++) {
        bool is_replaced = next < edited.all.count && text_equal(old->all.items[i]->source.path, path);
        macros->all.items[i] = is_replaced ? edited.all.items[next++] : old->all.items[i];
    }
    return copy;
}

const Package *macros_package(const Macros *macros, const char *name)
{
    for (size_t i = macros->packages.count; i-- > 0;) {
        if (text_equal(macros->packages.items[i].name, name)) {
            return &macros->packages.items[i];
        }
    }
    return NULL;
}

const Macro *macros_find(const Macros *macros, const char *package, const char *name)
{
    const json_t *positions = json_object_get(macros->macro_index, name);
    for (size_t i = 0; i < json_array_size(positions); i++) {
        const Macro *macro = macros->all.items[index_at(positions, i)];
        if (text_equal(macro->source.package, package) && text_equal(macro->source.name, name)) {
            return macro;
        }
    }
    return NULL;
}

bool macros_include(const Macros *macros, const MacroSource *macro)
{
    const json_t *positions = json_object_get(macros->macro_index, macro->name);
    for (size_t i = 0; i < json_array_size(positions); i++) {
        const MacroSource *known = &macros->all.items[index_at(positions, i)]->source;
        if (text_equal(known->package, macro->package) && text_equal(known->source, macro->source)) {
            return true;
        }
    }
    return false;
}

const Macro *macros_visible(const Macros *macros, const char *package, const char *name)
{
    const Macro *macro = macros_find(macros, package, name);
    macro = macro ? macro : macros_find(macros, macros->project->name, name);
    return macro ? macro : macros_find(macros, BUILT_IN_PACKAGE, name);
}

/* Empty where a bare name is looked up. */
static Strings search_order(Arena *arena, const Macros *macros, const char *space)
{
    Strings order = {0};
    for (size_t i = 0; space && i < json_array_size(macros->dispatch) && !order.count; i++) {
        const json_t *entry = json_array_get(macros->dispatch, i);
        if (text_equal(json_text(entry, "macro_namespace"), space)) {
            order = json_strings(arena, json_object_get(entry, "search_order"));
        }
    }
    if (!order.count && macros_package(macros, space)) {
        LIST_PUSH(arena, &order, macros->project->name);
        LIST_PUSH(arena, &order, space);
    }
    return order;
}

const Macro *macros_dispatch(Arena *arena, const Macros *macros, const char *package, const char *name,
                             const char *space, Strings *tried)
{
    Strings prefixes = dispatch_prefixes(arena, macros);
    Strings order = search_order(arena, macros, space);
    if (!order.count) {
        LIST_PUSH(arena, &order, NULL);
    }
    for (size_t i = 0; i < order.count; i++) {
        const char *within = order.items[i];
        for (size_t p = 0; p < prefixes.count; p++) {
            const char *wanted = arena_printf(arena, "%s__%s", prefixes.items[p], name);
            const Macro *macro = within ? macros_find(macros, within, wanted) : macros_visible(macros, package, wanted);
            if (macro) {
                return macro;
            }
            strings_addf(arena, tried, "%s%s%s", within ? within : "", within ? "." : "", wanted);
        }
    }
    return NULL;
}

const char *macros_missing_before(Arena *arena, const Macros *macros, const char *space, const Macro *found)
{
    const Project *project = macros->project;
    Strings order =
        project->missing_packages && !project->options.manifest ? search_order(arena, macros, space) : (Strings){0};
    for (size_t i = 0; i < order.count && !text_equal(order.items[i], found->source.package); i++) {
        if (!macros_package(macros, order.items[i])) {
            return order.items[i];
        }
    }
    return NULL;
}

/* ---- Vars ---- */

static const json_t *var_of(const Package *owner, const char *package, const char *name)
{
    const json_t *vars = owner ? owner->vars : NULL;
    const json_t *scoped = package ? json_object_get(json_object_get(vars, package), name) : NULL;
    return scoped ? scoped : json_object_get(vars, name);
}

const json_t *macros_var(const Macros *macros, const char *package, const char *name)
{
    const json_t *value = var_of(macros_package(macros, macros->project->name), package, name);
    return value ? value : var_of(macros_package(macros, package), package, name);
}

/* ---- Nodes ---- */

void macros_add_node(Macros *macros, const Node *node)
{
    index_add(macros->node_index, node->name, macros->nodes.count);
    if (node->relation.identifier.text) {
        index_add(macros->table_index, text_lower(macros->arena, node->relation.identifier.text), macros->nodes.count);
    }
    LIST_PUSH(macros->arena, &macros->nodes, node);
}

Nodes macros_nodes_at(Arena *arena, const Macros *macros, const Relation *table)
{
    const char *name = table->identifier.text;
    const json_t *positions = name ? json_object_get(macros->table_index, text_lower(arena, name)) : NULL;
    Nodes found = {0};
    for (size_t i = 0; i < json_array_size(positions); i++) {
        const Node *node = macros->nodes.items[index_at(positions, i)];
        if (relation_matches(table, &node->relation)) {
            LIST_PUSH(arena, &found, node);
        }
    }
    return found;
}

/* A NULL package is any. */
static const Node *resolve_in(const Macros *macros, const char *package, const Reference *reference)
{
    const json_t *positions = json_object_get(macros->node_index, reference->name);
    for (size_t i = 0; i < json_array_size(positions); i++) {
        const Node *known = macros->nodes.items[index_at(positions, i)];
        if (text_equal(known->source_name, reference->source_name) &&
            (!package || text_equal(known->package, package)) &&
            (reference->version ? text_equal(known->version, reference->version) : !known->version || known->latest)) {
            return known;
        }
    }
    return NULL;
}

const Node *macros_resolve(const Macros *macros, const char *package, const Reference *reference)
{
    if (reference->package) {
        return resolve_in(macros, reference->package, reference);
    }
    const Node *node = resolve_in(macros, macros->project->name, reference);
    node = node ? node : resolve_in(macros, package, reference);
    return node ? node : resolve_in(macros, NULL, reference);
}

/* ---- What a node can reach ---- */

static void add_hook(Arena *arena, const json_t *hook, Strings *out)
{
    const char *sql = json_string_value(json_is_object(hook) ? json_object_get(hook, "sql") : hook);
    if (sql) {
        LIST_PUSH(arena, out, sql);
    }
    for (size_t i = 0; i < json_array_size(hook); i++) {
        add_hook(arena, json_array_get(hook, i), out);
    }
}

void hooks_collect(Arena *arena, const json_t *config, Strings *out)
{
    static const char *const KEYS[] = {"pre-hook", "pre_hook", "post-hook", "post_hook"};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        add_hook(arena, json_object_get(config, KEYS[i]), out);
    }
}

typedef struct {
    Arena *arena;
    const Macros *macros;
    const char *package;
    json_t *seen; /* words */
    bool *reached;
    Strings unread;
    MacroSources found;
} Search;

static void follow_word(Search *search, const char *word)
{
    const Macros *macros = search->macros;
    const json_t *positions = json_object_get(macros->macro_index, word);
    for (size_t i = 0; i < json_array_size(positions); i++) {
        size_t position = index_at(positions, i);
        const MacroSource *source = &macros->all.items[position]->source;
        if (!search->reached[position]) {
            search->reached[position] = true;
            LIST_PUSH(search->arena, &search->unread, source->source);
            if (source->path) {
                LIST_PUSH(search->arena, &search->found, source);
            }
        }
    }
    const char *var = json_string_value(macros_var(macros, search->package, word));
    if (var && jinja_has_tags(var)) {
        LIST_PUSH(search->arena, &search->unread, var);
    }
}

MacroSources macros_used_by(Arena *arena, const Macros *macros, const Node *node)
{
    Search search = {.arena = arena,
                     .macros = macros,
                     .package = node->package,
                     .seen = json_object(),
                     .reached = ARENA_ARRAY(arena, bool, macros->all.count)};
    LIST_PUSH(arena, &search.unread, node->code ? node->code : "");
    hooks_collect(arena, node->config, &search.unread);
    for (size_t i = 0; i < search.unread.count; i++) {
        for (const char *at = search.unread.items[i]; *at;) {
            size_t length = strspn(at, NAME_BYTES);
            if (length && !json_object_getn(search.seen, at, length)) {
                json_object_setn_new(search.seen, at, length, json_true());
                follow_word(&search, arena_strndup(arena, at, length));
            }
            at += length ? length : 1;
        }
    }
    json_decref(search.seen);
    return search.found;
}
