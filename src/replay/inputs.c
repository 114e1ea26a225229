#include "replay/inputs.h"

#include "replay/parents.h"

Input *inputs_by_node(const Version *version, const Node *node)
{
    for (size_t i = 0; i < version->inputs.count; i++) {
        if (version->inputs.items[i]->node == node) {
            return version->inputs.items[i];
        }
    }
    return NULL;
}

Input *inputs_by_name(const Version *version, const Relation *name)
{
    for (size_t i = 0; i < version->inputs.count; i++) {
        Input *input = version->inputs.items[i];
        if (input->form != INPUT_EPHEMERAL && relation_matches(name, &input->named)) {
            return input;
        }
    }
    return NULL;
}

static bool refuse_unreadable(const Replay *replay, const char *from, TimeColumn time, Error *err)
{
    Sql sql = db_sql(replay->db, replay->arena);
    const char *unreadable = sql_time_unreadable(sql, time.sql, time.kind);
    Rows rows = {0};
    if (unreadable && !db_query_read_only(replay->db, sql.arena,
                                          arena_printf(sql.arena, "select %s from %s as t where %s limit 1", time.sql,
                                                       from, unreadable),
                                          &rows, err)) {
        return false;
    }
    if (rows.count) {
        error_set(err, ERROR_INPUT, "it holds '%s', which is not a time", rows_text(&rows, 0, 0));
        return error_hint(err, "Times must be ISO text with the year first, or epoch seconds.");
    }
    return true;
}

/* Any number reads as epoch seconds, and an id taken for a load time would put every row in 1970. */
static bool refuse_small_numbers(const Replay *replay, const char *from, TimeColumn time, Error *err)
{
    enum {
        LEAST_LIKELY_EPOCH = 315532800
    }; /* 1980 */
    Sql sql = db_sql(replay->db, replay->arena);
    Rows rows = {0};
    if (!kind_is_time(time.kind) && !db_query_read_only(replay->db, sql.arena,
                                                        arena_printf(sql.arena, "select max(%s) from %s as t",
                                                                     sql_epoch(sql, time.sql, time.kind), from),
                                                        &rows, err)) {
        return false;
    }
    if (rows.count && rows_text(&rows, 0, 0) && rows_integer(&rows, 0, 0) < LEAST_LIKELY_EPOCH) {
        error_set(err, ERROR_INPUT, "read as times, all of its values are before 1980");
        return error_hint(err, "Name a column of dates, timestamps or epoch seconds.");
    }
    return true;
}

bool input_time_column(const Replay *replay, const Input *input, const char *from, const char *written, TimeColumn *out,
                       Error *err)
{
    Sql sql = db_sql(replay->db, replay->arena);
    const Column *column = columns_find(input->columns, written);
    Columns computed = {0};
    bool ok = true;
    if (column) {
        *out = (TimeColumn){sql_name(sql, column->name), column->kind};
    } else if (sql_code_tokens(sql.arena, &sql.dialect->lexicon, written).count == 1 && input->columns.count) {
        ok = error_set(err, ERROR_INPUT, "there is no such column");
        error_hint(err, "Its columns are %s.", strings_join(sql.arena, columns_names(sql.arena, input->columns), ", "));
    } else {
        const char *query = arena_printf(sql.arena, "(select %s\n as bp_time from %s as t)", written, from);
        ok = db_columns(replay->db, sql.arena, query, &computed, err);
        *out = (TimeColumn){arena_printf(sql.arena, "(%s)", written), ok ? computed.items[0].kind : KIND_OTHER};
    }
    return (ok && refuse_unreadable(replay, from, *out, err) && refuse_small_numbers(replay, from, *out, err)) ||
           error_wrap(err, "cannot read times from %s of %s", written, input->label);
}

/* The column that a flag names for this input, or NULL. */
static const char *chosen_column(const Replay *replay, ColumnChoices choices, const Input *input)
{
    const char *column = NULL;
    for (size_t i = 0; i < choices.count; i++) {
        ColumnChoice *choice = &choices.items[i];
        Relation name;
        if (text_equal_folded(choice->relation, input->label) ||
            (input->node && text_equal_folded(choice->relation, input->node->name)) ||
            (relation_parse(replay->arena, &db_dialect(replay->db)->lexicon, choice->relation, &name) &&
             relation_matches(&name, &input->named))) {
            choice->used = true;
            column = choice->column;
        }
    }
    return column;
}

static const char *snapshot_column(const Node *node, const char *name)
{
    const json_t *renamed = json_object_get(node->config, "snapshot_meta_column_names");
    const char *other = json_string_value(json_object_get(renamed, name));
    return other ? other : name;
}

static bool read_times(const Replay *replay, Input *input, const char *from, const char *loaded, Error *err)
{
    const char *removed = chosen_column(replay, replay->options.removed_at, input);
    input->not_removed = "null";
    if (input->node && input->node->kind == NODE_SNAPSHOT && !removed) {
        const char *current = config_text(input->node, "dbt_valid_to_current");
        loaded = loaded ? loaded : snapshot_column(input->node, "dbt_valid_from");
        removed = snapshot_column(input->node, "dbt_valid_to");
        input->keeps_removed = true;
        input->not_removed = current ? current : "null";
    }
    return (!loaded || input_time_column(replay, input, from, loaded, &input->loaded, err)) &&
           (!removed || input_time_column(replay, input, from, removed, &input->removed, err));
}

/* Both versions read the table that the current project names, but for a source that has been pointed at another while
 * its old one still stands. Leaves input->table NULL where it was never built. */
static bool locate(const Replay *replay, Input *input, Error *err)
{
    const Node *node = parent_current(replay, input->node);
    const Node *deferred = node && replay->options.deferred ? project_node(replay->options.deferred, node->id) : NULL;
    Relation found = {0};
    Relation old;
    if ((parent_was_elsewhere(replay, input->node, &old) && !db_find(replay->db, replay->arena, &old, &found, err)) ||
        (!found.identifier.text &&
         !db_find(replay->db, replay->arena, node ? &node->relation : &input->named, &found, err)) ||
        (!found.identifier.text && deferred && !db_find(replay->db, replay->arena, &deferred->relation, &found, err))) {
        return false;
    }
    if (found.identifier.text) {
        input->table = sql_relation(db_sql(replay->db, replay->arena), &found);
        return db_columns(replay->db, replay->arena, input->table, &input->columns, err);
    }
    return true;
}

/* What a model has from the sources and snapshots that it descends from. */
typedef struct {
    const Project *project;
    Strings visited;
    Strings columns; /* their load columns */
    bool mixed;      /* a model on the way from one groups or ranks its rows */
} Heritage;

static void inherit_load_columns(const Replay *replay, const Node *node, Heritage *heritage)
{
    size_t known = heritage->columns.count;
    for (size_t i = 0; i < node->parents.count; i++) {
        const Node *parent = node->parents.items[i];
        if (strings_contain(heritage->visited, parent->id)) {
            continue;
        }
        LIST_PUSH(replay->arena, &heritage->visited, parent->id);
        Input ancestor = {.node = parent, .label = node_label(replay->arena, parent), .named = parent->relation};
        const char *column = chosen_column(replay, replay->options.loaded_at, &ancestor);
        column = column ? column : parent_current(replay, parent)->loaded_at_field;
        if (column || parent->kind == NODE_SNAPSHOT) {
            LIST_PUSH(replay->arena, &heritage->columns, column ? column : snapshot_column(parent, "dbt_valid_from"));
        } else {
            inherit_load_columns(replay, parent, heritage);
        }
    }
    heritage->mixed =
        heritage->mixed || (heritage->columns.count > known && parent_mixes_rows(replay, heritage->project, node));
}

/* A built parent is read by its own load column. Without one it is rebuilt, unless nothing above it has a history. */
static InputForm choose_form(const Replay *replay, const Project *project, const Input *input, const char **loaded)
{
    if (!input->table || parent_has_changed(replay, input->node)) {
        return input->node->python ? INPUT_TABLE : INPUT_REBUILT;
    }
    Heritage heritage = {.project = project};
    if (!*loaded) {
        inherit_load_columns(replay, input->node, &heritage);
    }
    /* With several timed ancestors, or a table whose later rows change its earlier ones, no one column tells when a row
     * took its present form. */
    Strings inherited = heritage.columns;
    bool rewritten =
        heritage.mixed && text_equal(config_text(input->node, "materialized"), "table") && !input->node->python;
    if (inherited.count == 1 && !rewritten && columns_find(input->columns, inherited.items[0])) {
        *loaded = inherited.items[0];
    }
    return *loaded || !inherited.count || input->node->python ? INPUT_TABLE : INPUT_REBUILT;
}

static bool refuse_missing(const Replay *replay, const Input *input, Error *err)
{
    const Node *node = input->node;
    error_set(err, ERROR_INPUT, "%s is not in the database: there is no table %s", input->label,
              relation_label(replay->arena, &input->named));
    error_locate(err, node->path ? project_path(replay->arena, replay->microbatch.project, node->path) : NULL,
                 node->kind == NODE_SOURCE ? node->properties_line : 0);
    return error_hint(err,
                      node->kind == NODE_SOURCE
                          ? "Check --db or --target, and the source's schema and identifier."
                          : "Build it with dbt first, or read it from another environment with --state and --defer.");
}

/* The current project's, unless only the old one's is a column of the table that this version reads. */
static const char *declared_load_time(const Replay *replay, const Input *input)
{
    const char *own = input->node->loaded_at_field;
    const char *current = parent_current(replay, input->node)->loaded_at_field;
    bool only_own = own && current && columns_find(input->columns, own) && !columns_find(input->columns, current);
    Relation old;
    return only_own && parent_was_elsewhere(replay, input->node, &old) ? own : current;
}

static bool add_parents(Replay *replay, Version *version, const Node *node, Error *err);

static bool add_node(Replay *replay, Version *version, const Node *node, Error *err)
{
    Input *input = ARENA_NEW(replay->arena, Input);
    *input = (Input){.node = node, .label = node_label(replay->arena, node), .named = node->relation};
    LIST_PUSH(replay->arena, &version->inputs, input);
    const char *materialized = node->kind == NODE_MODEL ? config_text(node, "materialized") : "table";
    if (text_equal(materialized, "ephemeral")) {
        input->form = INPUT_EPHEMERAL;
        return add_parents(replay, version, node, err);
    }
    if (!materialized || text_equal(materialized, "view")) {
        input->form = INPUT_REBUILT;
        return add_parents(replay, version, node, err);
    }
    const char *loaded = chosen_column(replay, replay->options.loaded_at, input);
    if (!locate(replay, input, err)) {
        return false;
    }
    loaded = loaded ? loaded : declared_load_time(replay, input);
    if (node->kind == NODE_MODEL &&
        (input->form = choose_form(replay, version->project, input, &loaded)) == INPUT_REBUILT) {
        input->columns = (Columns){0};
        return add_parents(replay, version, node, err);
    }
    return input->table ? read_times(replay, input, input->table, loaded, err) : refuse_missing(replay, input, err);
}

static bool add_parents(Replay *replay, Version *version, const Node *node, Error *err)
{
    if (node->problem) {
        *err = *node->problem;
        return false;
    }
    for (size_t i = 0; i < node->parents.count; i++) {
        const Node *parent = node->parents.items[i];
        if (parent != version->node && !inputs_by_node(version, parent) && !add_node(replay, version, parent, err)) {
            return false;
        }
    }
    return true;
}

bool inputs_add_named(Replay *replay, Version *version, const Relation *name, Input **out, Error *err)
{
    Nodes nodes = version->project->nodes;
    for (size_t i = 0; i < nodes.count; i++) {
        const Node *node = nodes.items[i];
        if (node->enabled && relation_matches(name, &node->relation) && !inputs_by_node(version, node)) {
            bool ok = add_node(replay, version, node, err);
            *out = inputs_by_node(version, node);
            return ok;
        }
    }
    Input *input = ARENA_NEW(replay->arena, Input);
    *input = (Input){.label = relation_label(replay->arena, name), .named = *name};
    *out = NULL;
    if (!locate(replay, input, err)) {
        return false;
    }
    if (!input->table) {
        return true;
    }
    *out = input;
    LIST_PUSH(replay->arena, &version->inputs, input);
    return read_times(replay, input, input->table, chosen_column(replay, replay->options.loaded_at, input), err);
}

/* A table that stamps its rows as it is built, as by now(), gives them all one time when it is rebuilt. That tells
 * nothing of their arrival, which is left to the inputs above it. */
static bool forget_build_stamp(const Replay *replay, Input *input, const char *query, Error *err)
{
    Rows rows;
    if (!input->loaded.sql) {
        return true;
    }
    const char *probe =
        arena_printf(replay->arena, "select distinct %s from %s as t limit 2", input->loaded.sql, query);
    if (!db_query_read_only(replay->db, replay->arena, probe, &rows, err)) {
        return false;
    }
    input->loaded = rows.count == 1 ? (TimeColumn){0} : input->loaded;
    return true;
}

bool inputs_time_rebuilt(const Replay *replay, Input *input, const char *query, Error *err)
{
    return db_columns(replay->db, replay->arena, query, &input->columns, err) &&
           read_times(replay, input, query, chosen_column(replay, replay->options.loaded_at, input), err) &&
           forget_build_stamp(replay, input, query, err);
}

bool inputs_plan(Replay *replay, Version *version, Error *err)
{
    return add_parents(replay, version, version->node, err);
}
