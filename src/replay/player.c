#include "replay/player.h"

#include "base/zone.h"
#include "replay/guard.h"
#include "replay/inputs.h"
#include "sql/redirect.h"

#include <string.h>

/* Views that share parents repeat their SQL, so a deep graph of them can grow without bound. */
enum {
    QUERY_SIZE_LIMIT = 16 * 1024 * 1024
};

/* A filtered ref is first rendered as a name in this schema, so that the redirect sees whether an alias follows. */
#define FILTERED_SCHEMA "batchproof_filtered"

/* What stands for an input at this moment. */
struct Substitute {
    const Input *input;
    const char *placeholder; /* of a filtered ref; else NULL */
    const char *sql;         /* NULL while it is being made */
};

typedef struct {
    Player *player;
    const Rendered *rendered; /* or NULL */
} Redirection;

Variant variant_of(Version *version)
{
    return (Variant){.version = version, .config = version->config};
}

static Sql player_sql(const Player *player)
{
    return db_sql(player->variant->version->db, player->arena);
}

static const char *alias_of(Sql sql, const Relation *relation)
{
    return sql_relation(sql, &(Relation){.identifier = relation->identifier});
}

static Substitute *add_substitute(Player *player, Substitute substitute)
{
    Substitute *added = ARENA_NEW(player->arena, Substitute);
    *added = substitute;
    LIST_PUSH(player->arena, &player->substitutes, added);
    return added;
}

static Substitute *find_substitute(const Player *player, const Input *input, const char *placeholder)
{
    for (size_t i = player->substitutes.count; i-- > 0;) {
        Substitute *known = player->substitutes.items[i];
        if (text_equal(known->placeholder, placeholder) && (placeholder || known->input == input)) {
            return known;
        }
    }
    return NULL;
}

static const char *null_or(Sql sql, TimeColumn time, const char *comparison, Instant instant)
{
    return arena_printf(sql.arena, "(%s is null or %s)", time.sql,
                        sql_time_compare(sql, time.sql, time.kind, comparison, instant));
}

/* The columns, with a removal that is still to come hidden. */
static const char *visible_columns(Sql sql, const Input *input, Instant now)
{
    Strings columns = {0};
    for (size_t i = 0; input->removed.sql && i < input->columns.count; i++) {
        const char *name = sql_name(sql, input->columns.items[i].name);
        if (text_equal(name, input->removed.sql)) {
            name = arena_printf(sql.arena, "case when %s then %s else %s end as %s",
                                sql_time_compare(sql, name, input->removed.kind, "<=", now), name, input->not_removed,
                                name);
        }
        LIST_PUSH(sql.arena, &columns, name);
    }
    return columns.count ? strings_join(sql.arena, columns, ", ") : "*";
}

static const char *as_it_stood(const Player *player, const Input *input, const char *from)
{
    Sql sql = player_sql(player);
    Window left_out = player->replay->left_out;
    Instant arrivals = player->variant->final_inputs ? replay_last_run(player->replay) : player->now;
    Instant changes = player->variant->arrivals_only ? replay_last_run(player->replay) : arrivals;
    Strings conditions = {0};
    if (input->loaded.sql) {
        LIST_PUSH(sql.arena, &conditions, null_or(sql, input->loaded, "<=", input->driving ? arrivals : changes));
    }
    if (input->removed.sql && !input->keeps_removed) {
        LIST_PUSH(sql.arena, &conditions, null_or(sql, input->removed, ">", changes));
    }
    if (input->event.sql && left_out.start < left_out.end) {
        const char *older = left_out.start == NO_INSTANT
                                ? "1 = 0"
                                : sql_time_compare(sql, input->event.sql, input->event.kind, "<", left_out.start);
        strings_addf(sql.arena, &conditions, "(%s or %s)", null_or(sql, input->event, ">=", left_out.end), older);
    }
    if (!conditions.count) {
        return from;
    }
    return arena_printf(sql.arena, "(select %s from %s as %s where %s)", visible_columns(sql, input, changes), from,
                        alias_of(sql, &input->named), strings_join(sql.arena, conditions, " and "));
}

static const char *readable_this(const Player *player)
{
    const Variant *variant = player->variant;
    if (!variant->hidden_in_this || !player->this_exists) {
        return player->this_sql;
    }
    Sql sql = player_sql(player);
    return arena_printf(sql.arena, "(select * from %s where %s is null or %s < %lld)", player->this_sql,
                        variant->hidden_in_this, variant->hidden_in_this,
                        (long long)((player->now + variant->hidden_beyond) / SECOND));
}

static bool refuse_alias(const Redirection *redirection, const NameUse *use, const Input *input, Error *err)
{
    error_set(err, ERROR_INPUT,
              "dbt would fail here on %s: it gives the filtered %s an alias of its own, so the alias after it is a "
              "syntax error",
              redirection->player->replay->warehouse->title, input->label);
    if (redirection->rendered) {
        const char *file = NULL;
        int line = 0;
        rendered_origin(redirection->rendered, use->offset, &file, &line);
        error_locate(err, file, line);
    }
    return error_hint(err, "Drop the alias, or read the input in a CTE or subquery and give that the alias: "
                           "from (select * from {{ ... }}) as e.");
}

static bool redirect_name(void *context, Arena *arena, const NameUse *use, Replacement *out, Error *err);

static bool redirect(Player *player, const Rendered *rendered, const char *sql, const char **out, Error *err)
{
    Redirection redirection = {player, rendered};
    const Lexicon *lexicon = &player_sql(player).dialect->lexicon;
    if (!sql_redirect(player->arena, lexicon, sql, redirect_name, &redirection, out, err)) {
        return false;
    }
    if (strlen(*out) > QUERY_SIZE_LIMIT) {
        error_set(err, ERROR_INPUT, "with its parents' SQL in place, the query is larger than the limit of 16 MiB");
        return error_hint(err, "Build a parent as a table, and name its load column with --loaded-at.");
    }
    return true;
}

static bool redirect_name(void *context, Arena *arena, const NameUse *use, Replacement *out, Error *err)
{
    const Redirection *redirection = context;
    Player *player = redirection->player;
    const Version *version = player->variant->version;
    Sql sql = player_sql(player);
    const Substitute *filtered = text_equal(use->relation.schema.text, FILTERED_SCHEMA)
                                     ? find_substitute(player, NULL, use->relation.identifier.text)
                                     : NULL;
    if (filtered) {
        out->alias = sql_name(sql, arena_printf(arena, "_dbt_et_filter_subq_%s", filtered->input->node->name));
        return use->has_alias && player->replay->warehouse->aliases_filter
                   ? refuse_alias(redirection, use, filtered->input, err)
                   : redirect(player, NULL, filtered->sql, &out->sql, err);
    }
    if (relation_matches(&use->relation, &version->node->relation)) {
        *out = (Replacement){readable_this(player), alias_of(sql, &version->node->relation)};
        return true;
    }
    const Input *input = inputs_by_name(version, &use->relation);
    out->alias = input ? alias_of(sql, &input->named) : NULL;
    return !input || player_input(player, input, &out->sql, err);
}

bool player_input(Player *player, const Input *input, const char **out, Error *err)
{
    Substitute *substitute = find_substitute(player, input, NULL);
    if (substitute) {
        *out = substitute->sql;
        return *out || error_set(err, ERROR_INPUT, "%s reads itself, so it cannot be rebuilt", input->label);
    }
    substitute = add_substitute(player, (Substitute){.input = input});
    const char *from = input->table;
    if (input->form != INPUT_TABLE) {
        Rendered rendered;
        if (!player_render(player, input->node, &rendered, err) ||
            !redirect(player, &rendered, rendered.sql, &from, err)) {
            return false;
        }
        from = arena_printf(player->arena, "(%s)",
                            sql_one_line(player->arena, &player_sql(player).dialect->lexicon, from));
    }
    *out = substitute->sql = as_it_stood(player, input, from);
    return true;
}

static bool is_unfiltered(const Variant *variant, const Node *node)
{
    for (size_t i = 0; i < variant->unfiltered.count; i++) {
        if (variant->unfiltered.items[i] == node) {
            return true;
        }
    }
    return false;
}

static const char *host_batch_input(void *context, Arena *arena, const Node *node, const char *name,
                                    const char *event_time)
{
    Player *player = context;
    const Variant *variant = player->variant;
    const Input *input = inputs_by_node(variant->version, node);
    if (!event_time && input && input->driving) {
        event_time = input->assumed_filtered ? input->event.sql : variant->driver_column;
    }
    if (!input || !event_time || !player->filter || is_unfiltered(variant, node)) {
        return name;
    }
    Window window = *player->filter;
    if (variant->zone) {
        window = (Window){zone_instant(variant->zone, window.start), zone_instant(variant->zone, window.end)};
    }
    const char *filter = warehouse_filter(player_sql(player), player->replay->warehouse, event_time, window);
    const char *placeholder = arena_printf(player->arena, "input_%zu", player->substitutes.count);
    const char *sql = arena_printf(player->arena, "(select * from %s where %s)", name, filter);
    add_substitute(player, (Substitute){input, placeholder, sql});
    return arena_printf(arena, FILTERED_SCHEMA ".%s", placeholder);
}

static bool host_query(void *context, Arena *arena, const char *sql, Rows *out, Error *err)
{
    return guard_run(context, arena, sql, out, err);
}

static bool host_exists(void *context, Arena *arena, const Relation *relation, bool *out, Error *err)
{
    const Player *player = context;
    const Version *version = player->variant->version;
    if (relation_matches(relation, &version->node->relation)) {
        *out = player->this_exists;
        return true;
    }
    Relation found = {0};
    *out = inputs_by_name(version, relation) != NULL;
    bool ok = *out || db_find(version->db, arena, relation, &found, err);
    *out = *out || found.identifier.text;
    return ok;
}

static bool host_columns(void *context, Arena *arena, const Relation *relation, Columns *out, Error *err)
{
    Player *player = context;
    const Version *version = player->variant->version;
    const Input *input = inputs_by_name(version, relation);
    bool exists = false;
    *out = input ? input->columns : (Columns){0};
    if (!host_exists(context, arena, relation, &exists, err)) {
        return false;
    }
    if (out->count || !exists) {
        return true;
    }
    const char *query = arena_printf(arena, "(select * from %s)", sql_relation(player_sql(player), relation));
    return player_prepare(player, query, &query, err) && db_columns(version->db, arena, query, out, err);
}

static RenderRequest request_for(Player *player, const Node *node)
{
    const Variant *variant = player->variant;
    bool own = node == variant->version->node;
    return (RenderRequest){
        .project = variant->version->project,
        .node = node,
        .warehouse = player->replay->warehouse,
        .incremental = own && player->this_exists && !player->full_refresh && !variant->never_incremental,
        .full_refresh = player->full_refresh,
        .now = player->now + variant->clock_lead,
        .batch = own ? player->batch : NULL,
        .invocation_id = player->invocation_id,
        .host = {player, host_query, host_columns, host_exists, host_batch_input},
    };
}

bool player_render(Player *player, const Node *node, Rendered *out, Error *err)
{
    RenderRequest request = request_for(player, node);
    return render_model(player->arena, &request, out, err);
}

static bool prepare(Player *player, const Rendered *rendered, const char *sql, const char **out, Error *err)
{
    if (!redirect(player, rendered, sql, out, err)) {
        return false;
    }
    *out = sql_stop_clock(player_sql(player), *out, player->now + player->variant->clock_lead);
    return true;
}

bool player_prepare(Player *player, const char *sql, const char **out, Error *err)
{
    return prepare(player, NULL, sql, out, err);
}

bool player_fragment(Player *player, const char *jinja, const char **out, Error *err)
{
    RenderRequest request = request_for(player, player->variant->version->node);
    Rendered rendered;
    if (!render_hook(player->arena, &request, jinja, &rendered, err)) {
        return false;
    }
    *out = rendered.sql;
    return true;
}

static bool refuse_at(const Rendered *rendered, Token token, const char *cause, const char *mend, Error *err)
{
    const char *file = NULL;
    int line = 0;
    rendered_origin(rendered, (size_t)(token.start - rendered->sql), &file, &line);
    error_set(err, ERROR_INPUT, "%s", cause);
    error_locate(err, file, line);
    return error_hint(err, "%s", mend);
}

static bool refuse_broken_sql(const Player *player, const Rendered *rendered, Error *err)
{
    Tokens tokens = sql_code_tokens(player->arena, &player_sql(player).dialect->lexicon, rendered->sql);
    for (size_t i = 0; i < tokens.count; i++) {
        Token token = tokens.items[i];
        if (token_is(token, ";")) {
            return refuse_at(rendered, token,
                             "a model is one query, which dbt puts in parentheses, so it can hold no semicolon",
                             "Remove the semicolon.", err);
        }
        if (token.kind == TOKEN_STRING && strstr(token_text(player->arena, token), FILTERED_SCHEMA ".")) {
            return refuse_at(rendered, token,
                             "in a batch, dbt turns this ref into a subquery with quotes in it, which would end the "
                             "string around it",
                             "Use .render() or .identifier for the name alone.", err);
        }
    }
    return true;
}

bool player_query(Player *player, const char **out, Rendered *rendered, Error *err)
{
    Rendered own;
    rendered = rendered ? rendered : &own;
    if (!player_render(player, player->variant->version->node, rendered, err) ||
        !refuse_broken_sql(player, rendered, err) || !prepare(player, rendered, rendered->sql, out, err)) {
        return false;
    }
    *out = arena_printf(player->arena, "%s\n", *out); /* it may end in a comment */
    return true;
}

bool player_blame(const Player *player, const Rendered *rendered, const char *query, Error *err)
{
    const Version *version = player->variant->version;
    if (err->kind == ERROR_SQL && err->position > 0 && err->position <= strlen(query)) {
        const char *line_start = rendered->sql; /* the redirect kept each line's number */
        for (size_t i = 0; i + 1 < err->position; i++) {
            const char *next = query[i] == '\n' ? strchr(line_start, '\n') : NULL;
            line_start = next ? next + 1 : line_start;
        }
        const char *file = NULL;
        int line = 0;
        rendered_origin(rendered, (size_t)(line_start - rendered->sql) + strspn(line_start, " \t"), &file, &line);
        error_locate(err, file, line);
    }
    error_locate(err, project_path(player->arena, version->project, version->node->path), 0);
    if (err->kind == ERROR_SQL) {
        error_hint(err, "Mend the model's SQL; `batchproof render %s` shows it.", version->node->name);
    }
    return false;
}
