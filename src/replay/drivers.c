#include "replay/drivers.h"

#include "replay/guard.h"
#include "replay/inputs.h"
#include "sql/driving.h"
#include "sql/redirect.h"

#define EPHEMERAL_PREFIX "__dbt__cte__"

typedef struct {
    Replay *replay;
    Version *version;
    Variant variant;
} Planning;

static Player player_now(Planning *planning)
{
    return (Player){.arena = planning->replay->arena,
                    .replay = planning->replay,
                    .variant = &planning->variant,
                    .now = instant_now()};
}

/* With placeholders for query results: the shape of the SQL is all that is asked here. */
static bool render_shape(Planning *planning, const Node *node, bool incremental, Rendered *out, Error *err)
{
    Window batch = {instant_of(2000, 1, 1, 0, 0, 0), instant_of(2000, 1, 2, 0, 0, 0)};
    RenderRequest request = {.project = planning->version->project,
                             .node = node,
                             .warehouse = planning->replay->warehouse,
                             .incremental = incremental,
                             .now = instant_now()};
    if (render_model(planning->replay->arena, &request, out, err)) {
        return true;
    }
    Player player = player_now(planning);
    player.batch = planning->version->config.microbatch ? &batch : NULL;
    return !incremental && player_render(&player, node, out, err) && guard_finish(&player, err);
}

static bool note_table(void *context, Arena *arena, const NameUse *use, Replacement *out, Error *err)
{
    (void)arena, (void)out;
    Planning *planning = context;
    Input *added = NULL;
    return !use->is_table || inputs_by_name(planning->version, &use->relation) ||
           relation_matches(&use->relation, &planning->version->node->relation) ||
           inputs_add_named(planning->replay, planning->version, &use->relation, &added, err);
}

static bool add_named_tables(Planning *planning, const char *sql, Error *err)
{
    const Lexicon *lexicon = &db_dialect(planning->replay->db)->lexicon;
    return sql_redirect(planning->replay->arena, lexicon, sql, note_table, planning, &sql, err);
}

static Input *driver_named(const Planning *planning, const Relation *name)
{
    const Version *version = planning->version;
    for (size_t i = 0; !name->schema.text && i < version->inputs.count; i++) {
        Input *input = version->inputs.items[i];
        const char *cte = arena_printf(planning->replay->arena, EPHEMERAL_PREFIX "%s", input->named.identifier.text);
        if (input->form == INPUT_EPHEMERAL && text_equal_folded(name->identifier.text, cte)) {
            return input;
        }
    }
    return name->schema.text ? inputs_by_name(version, name) : NULL;
}

/* Where the SQL names no input that drives it, as with generated dates, every parent counts. */
static Inputs drivers_of(const Planning *planning, const Node *node, const char *sql)
{
    Arena *arena = planning->replay->arena;
    Relations names = sql_driving_relations(arena, &db_dialect(planning->replay->db)->lexicon, sql);
    Inputs drivers = {0};
    Inputs parents = {0};
    for (size_t i = 0; i < names.count; i++) {
        Input *input = driver_named(planning, &names.items[i]);
        if (input) {
            LIST_PUSH(arena, &drivers, input);
        }
    }
    for (size_t i = 0; i < node->parents.count; i++) {
        Input *input = inputs_by_node(planning->version, node->parents.items[i]);
        if (input) {
            LIST_PUSH(arena, &parents, input);
        }
    }
    return drivers.count ? drivers : parents;
}

/* What holds of every way from a model to its driving tables. */
typedef struct {
    bool timed;
    bool has_event;
} Chain;

static bool take_event(Planning *planning, Input *input, const char *from, Error *err)
{
    const Replay *replay = planning->replay;
    const Node *current = input->node ? project_node(replay->microbatch.project, input->node->id) : NULL;
    const char *column = current ? config_text(current, "event_time") : NULL;
    if (!column && replay->event_time && columns_find(input->columns, replay->event_time)) {
        column = replay->event_time;
        input->assumed_filtered = input->node && input->node->kind == NODE_SOURCE && !input->node->properties_path &&
                                  planning->version->project->options.loose_files.count;
    }
    return !column || input_time_column(replay, input, from, column, &input->event, err);
}

static bool follow(Planning *planning, const Node *node, bool driving, bool timed_above, Chain *out, Error *err);

static bool follow_input(Planning *planning, Input *input, bool timed_above, Chain *out, Error *err)
{
    Chain below = {0};
    const char *from = input->table;
    input->driving = true;
    timed_above = timed_above || input->loaded.sql;
    if (input->form != INPUT_TABLE && !follow(planning, input->node, true, timed_above, &below, err)) {
        return false;
    }
    Player player = player_now(planning);
    if (input->form != INPUT_EPHEMERAL && !below.has_event && !input->event.sql &&
        (!player_input(&player, input, &from, err) || !take_event(planning, input, from, err))) {
        return false;
    }
    if (!timed_above && !below.timed && input->event.sql) {
        input->loaded = input->event;
        input->assumed_on_time = true;
    }
    *out = (Chain){input->loaded.sql || below.timed, input->event.sql || below.has_event};
    return true;
}

/* A name without a schema could as well be a CTE or a column, so it is never redirected. Read whole at every run, such
 * a driving table would hide every late row. */
static bool refuse_bare_driver(const Planning *planning, const Node *node, const char *sql, Error *err)
{
    const Replay *replay = planning->replay;
    Relations names = sql_driving_relations(replay->arena, &db_dialect(replay->db)->lexicon, sql);
    for (size_t i = 0; i < names.count; i++) {
        const Relation *name = &names.items[i];
        Relation found = {0};
        if (!name->schema.text && !driver_named(planning, name) &&
            !db_find(replay->db, replay->arena, name, &found, err)) {
            return false;
        }
        if (found.identifier.text) {
            error_set(err, ERROR_INPUT, "%s reads the table %s by its bare name, so its past cannot be replayed",
                      node->name, name->identifier.text);
            error_locate(err, project_path(replay->arena, planning->version->project, node->path), 0);
            return error_hint(err, "Read it with ref() or source(), or name it with its schema.");
        }
    }
    return true;
}

static bool follow(Planning *planning, const Node *node, bool driving, bool timed_above, Chain *out, Error *err)
{
    Rendered rendered;
    if (!render_shape(planning, node, false, &rendered, err) || !add_named_tables(planning, rendered.sql, err) ||
        (driving && !refuse_bare_driver(planning, node, rendered.sql, err))) {
        return false;
    }
    Inputs drivers = driving ? drivers_of(planning, node, rendered.sql) : (Inputs){0};
    *out = (Chain){drivers.count > 0, drivers.count > 0};
    for (size_t i = 0; i < drivers.count; i++) {
        Chain chain;
        if (!follow_input(planning, drivers.items[i], timed_above, &chain, err)) {
            return false;
        }
        *out = (Chain){out->timed && chain.timed, out->has_event && chain.has_event};
    }
    return true;
}

static bool describe_rebuilt(Planning *planning, Input *input, Error *err)
{
    Player player = player_now(planning);
    Chain unused;
    const char *query = NULL;
    if (!follow(planning, input->node, false, false, &unused, err) || !player_input(&player, input, &query, err)) {
        return false;
    }
    if (!inputs_time_rebuilt(planning->replay, input, query, err)) {
        error_locate(err, project_path(player.arena, planning->version->project, input->node->path), 0);
        return error_wrap(err, "cannot rebuild %s", input->label);
    }
    return guard_finish(&player, err);
}

static bool has_history(const Version *version)
{
    for (size_t i = 0; i < version->inputs.count; i++) {
        if (version->inputs.items[i]->loaded.sql) {
            return true;
        }
    }
    return false;
}

bool drivers_plan(Replay *replay, Version *version, Error *err)
{
    Planning planning = {replay, version, variant_of(version)};
    Rendered incremental;
    Error unrenderable; /* without query results; the replay itself will show whether that matters */
    Chain chain;
    if (!follow(&planning, version->node, false, false, &chain, err) ||
        (render_shape(&planning, version->node, true, &incremental, &unrenderable) &&
         !add_named_tables(&planning, incremental.sql, err))) {
        return false;
    }
    for (size_t i = 0; i < version->inputs.count; i++) {
        Input *input = version->inputs.items[i];
        if (input->form == INPUT_REBUILT && !describe_rebuilt(&planning, input, err)) {
            return false;
        }
    }
    if (!follow(&planning, version->node, true, false, &chain, err)) {
        return false;
    }
    if (!has_history(version)) {
        error_set(err, ERROR_INPUT, "nothing tells when the rows that %s reads arrived", version->node->name);
        return error_hint(err, "Name a load column with --loaded-at SCHEMA.TABLE=COLUMN, or give the source a "
                               "loaded_at_field. The model must read it by ref, source or a name with its schema.");
    }
    if (replay->options.history && !chain.has_event) {
        error_set(err, ERROR_INPUT, "--history cannot cut the driving input of %s, which has no event time",
                  version->node->name);
        return error_hint(err, "Give that input an event_time, or leave --history out.");
    }
    for (size_t i = 0; !chain.timed && i < version->inputs.count; i++) {
        const Input *input = version->inputs.items[i];
        if (input->driving && input->form == INPUT_TABLE && !input->loaded.sql) {
            version->untimed_driver = input->label;
        }
    }
    if (!chain.timed && !version->untimed_driver) {
        version->untimed_driver = version->node->name; /* it makes up its own rows */
    }
    return true;
}
