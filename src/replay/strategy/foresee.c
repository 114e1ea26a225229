#include "replay/strategy/foresee.h"

#include "adapters/hash.h"
#include "replay/strategy/writer.h"

/* In halves, since SQLite limits the terms of one union. */
static const char *union_of(Arena *arena, const char *const *selects, size_t count)
{
    enum {
        MOST_TERMS = 100
    };
    if (count <= MOST_TERMS) {
        return strings_join(arena, (Strings){(const char **)selects, count, 0}, "\nunion all ");
    }
    return arena_printf(arena, "select * from (%s) as bp_early\nunion all select * from (%s) as bp_late",
                        union_of(arena, selects, count / 2), union_of(arena, selects + count / 2, count - count / 2));
}

static const char *unless(Arena *arena, const char *condition)
{
    return arena_printf(arena, "case when %s then 0 else 1 end = 1", condition);
}

/* Which of a batch's rows reach the table, and outlast the later batches. NULL for all. */
static const char *lasting_rows(const Writer *writer, const BatchSeries *series, size_t index)
{
    const Warehouse *warehouse = writer->table->warehouse;
    const char *time = writer->config->event_time;
    Window own = series->queries.items[index].window;
    Window later = {own.end, series->queries.items[series->queries.count - 1].window.end};
    if (series->spans || writer->batch_write == BATCH_MERGES || writer->batch_write == BATCH_REPLACES_PARTITIONS) {
        return NULL;
    }
    if (writer->batch_write != BATCH_REPLACES_WINDOW) {
        return warehouse_deletion(writer->sql, warehouse, time, own);
    }
    return later.start < later.end ? unless(writer->arena, warehouse_deletion(writer->sql, warehouse, time, later))
                                   : NULL;
}

/* bp_turn rises with the batch of each row. */
static const char *rows_in_turn(const Writer *writer, const BatchSeries *series)
{
    const ModelConfig *config = writer->config;
    Partitioning by_batch = {.field = config->event_time, .data_type = "timestamp", .granularity = config->batch_size};
    bool by_time = series->spans && writer->batch_write == BATCH_MERGES && !series->keys_apart;
    Strings selects = {0};
    for (size_t i = 0; i < series->queries.count; i++) {
        const char *lasting = lasting_rows(writer, series, i);
        strings_addf(writer->arena, &selects, "select bp_rows.*, %s as bp_turn from %s as bp_rows%s%s",
                     by_time ? partition_of_row(writer, &by_batch) : arena_printf(writer->arena, "%zu", i),
                     series->queries.items[i].query, lasting ? " where " : "", lasting ? lasting : "");
    }
    return arena_printf(writer->arena, "(%s) as bp_turns", union_of(writer->arena, selects.items, selects.count));
}

/* What a later batch replaces rows by; empty where no two can have the same. */
static Strings replaced_by(const Writer *writer, const BatchSeries *series)
{
    BatchWrite kind = writer->batch_write;
    Strings group = {0};
    if (!series->spans && series->queries.count == 1) {
        return group;
    }
    if (kind == BATCH_REPLACES_PARTITIONS && !series->spans) {
        return partition_of_batch(writer);
    }
    return kind == BATCH_MERGES && !series->keys_apart ? writer->config->unique_key : group;
}

static const char *matches_nothing(const Writer *writer, Strings group)
{
    return batch_matches_nulls(writer)
               ? "1 = 0"
               : arena_printf(writer->arena, "%s is null", strings_join(writer->arena, group, " is null or "));
}

const char *foresee_batches(ModelTable *table, const ModelWrite *write, const BatchSeries *series)
{
    ModelTable shaped = *table;
    shaped.columns = series->columns;
    Writer writer = writer_open(table->arena, &shaped, write);
    Arena *arena = writer.arena;
    const char *columns = sql_column_list(writer.sql, series->columns);
    Strings group = replaced_by(&writer, series);
    if (!group.count) {
        return arena_printf(arena, "(select %s from %s)", columns, rows_in_turn(&writer, series));
    }
    return arena_printf(arena,
                        "(select %s from (select bp_turns.*, max(bp_turn) over (partition by %s) as bp_last from %s) "
                        "as bp_ranked where bp_turn = bp_last or %s)",
                        columns, strings_join(arena, group, ", "), rows_in_turn(&writer, series),
                        matches_nothing(&writer, group));
}

const char *foresee_shared_keys(ModelTable *table, const ModelWrite *write, const BatchSeries *series)
{
    ModelTable shaped = *table;
    shaped.columns = series->columns;
    Writer writer = writer_open(table->arena, &shaped, write);
    Strings key = replaced_by(&writer, series);
    if (writer.batch_write != BATCH_MERGES || !key.count) {
        return NULL;
    }
    return arena_printf(writer.arena,
                        "select 1 as one from %s where %s group by %s having min(bp_turn) <> max(bp_turn) limit 1",
                        rows_in_turn(&writer, series), unless(writer.arena, matches_nothing(&writer, key)),
                        strings_join(writer.arena, key, ", "));
}

/* dbt widens a text column before it writes, so a value is never cut to the length that the table has now. */
const char *foresee_stored(Sql sql, const char *from, Columns given, Columns held)
{
    if (columns_equal(given, held)) { /* SQLite before 3.46 parses only a dozen levels of subqueries */
        return from;
    }
    Strings values = {0};
    for (size_t i = 0; i < held.count; i++) {
        const Column *column = &held.items[i];
        const Column *own = columns_find(given, column->name);
        const char *value = own ? sql_name(sql, own->name) : "null";
        bool fits =
            own && (text_equal(own->type, column->type) || (own->kind == KIND_TEXT && column->kind == KIND_TEXT));
        if (!fits && column->kind != KIND_UNTYPED) {
            value = arena_printf(sql.arena, "cast(%s as %s)", value, column->type);
        }
        strings_addf(sql.arena, &values, "%s as %s", value, sql_name(sql, column->name));
    }
    return arena_printf(sql.arena, "(select %s from %s as bp_given)", strings_join(sql.arena, values, ", "), from);
}

/* One write, foreseen. `source` of the writer has the table's columns. */
typedef struct {
    Writer writer;
    const Foresight *foresight;
    const char *alias; /* of the table in the predicates */
} Outlook;

static const char *with_predicates(const Writer *writer, const char *condition)
{
    return writer->predicates.count ? arena_printf(writer->arena, "%s and (%s)", condition,
                                                   strings_join(writer->arena, writer->predicates, ") and ("))
                                    : condition;
}

/* The stored rows that are `kept`, which follows FROM and the table, and then the incoming ones. */
static const char *then_incoming(const Outlook *outlook, const char *kept)
{
    const Writer *writer = &outlook->writer;
    return arena_printf(writer->arena, "(select %s from %s as %s %s\nunion all select * from %s as bp_incoming)",
                        writer_names(writer, outlook->alias, writer->table->columns), outlook->foresight->stored,
                        outlook->alias, kept, writer->source);
}

/* Without the stored rows that agree with an incoming one in each of these expressions. */
static const char *replacing_by(const Outlook *outlook, Strings group, bool nulls_match, bool by_predicates)
{
    const Writer *writer = &outlook->writer;
    Arena *arena = writer->arena;
    Strings values = {0};
    Strings equal = {0};
    for (size_t i = 0; i < group.count; i++) {
        const char *name = arena_printf(arena, "bp_match%zu", i);
        const char *own = arena_printf(arena, "(%s)", group.items[i]);
        strings_addf(arena, &values, "%s as %s", own, name);
        LIST_PUSH(arena, &equal,
                  nulls_match ? sql_same_in_join(writer->sql, name, own) : arena_printf(arena, "%s = %s", name, own));
    }
    const char *on = strings_join(arena, equal, " and ");
    return then_incoming(outlook, arena_printf(arena,
                                               "left join (select distinct %s, 1 as bp_found from %s as bp_incoming) "
                                               "as bp_matches on %s where bp_found is null",
                                               strings_join(arena, values, ", "), writer->source,
                                               by_predicates ? with_predicates(writer, on) : on));
}

bool foresee_updates(const ModelConfig *config, const Column *column)
{
    Columns one = {(Column *)column, 1, 0};
    Strings named = config->merge_update_columns.count ? config->merge_update_columns : config->merge_exclude_columns;
    bool is_named = false;
    for (size_t i = 0; i < named.count; i++) {
        is_named |= columns_find(one, named.items[i]) != NULL;
    }
    return is_named == (config->merge_update_columns.count > 0);
}

/* Each stored row that matches stays, with new values, so two with one key stay two. Of several rows that match it, one
 * wins. */
static const char *merging(const Outlook *outlook)
{
    const Writer *writer = &outlook->writer;
    Arena *arena = writer->arena;
    Strings equal = {0};
    for (size_t i = 0; i < writer->config->unique_key.count; i++) {
        const char *key = writer->config->unique_key.items[i];
        LIST_PUSH(arena, &equal,
                  merge_matches_null_keys(writer)
                      ? writer_same(writer, SOURCE_ALIAS, DEST_ALIAS, key)
                      : arena_printf(arena, SOURCE_ALIAS ".%s = " DEST_ALIAS ".%s", key, key));
    }
    Strings values = {0};
    for (size_t i = 0; i < writer->table->columns.count; i++) {
        const Column *column = &writer->table->columns.items[i];
        const char *name = sql_name(writer->sql, column->name);
        LIST_PUSH(arena, &values,
                  foresee_updates(writer->config, column)
                      ? arena_printf(arena, SOURCE_ALIAS ".%s", name)
                      : arena_printf(arena,
                                     "case when bp_found = 1 then " DEST_ALIAS ".%s else " SOURCE_ALIAS ".%s end", name,
                                     name));
    }
    const char *on = with_predicates(writer, strings_join(arena, equal, " and "));
    const char *key = strings_join(arena, writer->config->unique_key, ", ");
    const char *untouched = arena_printf(
        arena,
        "select %s from %s as " DEST_ALIAS
        " left join (select bp_new.*, 1 as bp_found from %s as bp_new) as " SOURCE_ALIAS
        " on %s where bp_found is null",
        writer_names(writer, DEST_ALIAS, writer->table->columns), outlook->foresight->stored, writer->source, on);
    const char *written = arena_printf(
        arena,
        "select %s from (select bp_new.*, row_number() over (partition by %s order by %s) as bp_nth from %s as bp_new) "
        "as " SOURCE_ALIAS " left join (select bp_near.*, 1 as bp_found from %s as bp_near) as " DEST_ALIAS
        " on %s where bp_found is null or bp_nth = 1",
        strings_join(arena, values, ", "), key, key, writer->source, outlook->foresight->near, on);
    return arena_printf(arena, "(%s\nunion all %s)", untouched, written);
}

static const char *replacing_batches(const Outlook *outlook)
{
    const Writer *writer = &outlook->writer;
    Strings windows = {0};
    for (size_t i = 0; i < outlook->foresight->batches.count; i++) {
        LIST_PUSH(writer->arena, &windows,
                  warehouse_deletion(writer->sql, writer->table->warehouse, writer->config->event_time,
                                     outlook->foresight->batches.items[i]));
    }
    const char *in_batch =
        windows.count ? arena_printf(writer->arena, "(%s)", strings_join(writer->arena, windows, " or ")) : "1 = 1";
    bool deletes = windows.count || writer->predicates.count;
    return then_incoming(outlook, deletes ? arena_printf(writer->arena, "where %s",
                                                         unless(writer->arena, with_predicates(writer, in_batch)))
                                          : "");
}

static const char *replacing_partitions(const Outlook *outlook)
{
    const Writer *writer = &outlook->writer;
    Partitioning partitioning;
    Error none;
    if (!partitioning_read(writer->arena, writer->config, &partitioning, &none)) {
        return NULL;
    }
    const char *partition = partition_of_row(writer, &partitioning);
    return replacing_by(outlook, (Strings){&partition, 1, 0}, false, false);
}

static const char *by_method(const Outlook *outlook)
{
    const Writer *writer = &outlook->writer;
    const Project *project = writer->write->project;
    Strings key = writer->config->unique_key;
    if (strategy_overwrites_table(writer->arena, project, writer->table->warehouse, writer->config)) {
        return writer->source;
    }
    switch (writer->strategy->method) {
    case METHOD_APPEND:
        return then_incoming(outlook, "");
    case METHOD_MERGE:
        return key.count ? merging(outlook) : then_incoming(outlook, "");
    case METHOD_DELETE_KEYS:
        return key.count ? replacing_by(outlook, key, false, true) : then_incoming(outlook, "");
    case METHOD_REPLACE_ON_KEYS:
        return replacing_by(outlook, key, true, false);
    case METHOD_OVERWRITE_VALUES:
        return replacing_by(outlook, partition_values(writer, writer_overwritten_by(writer), NULL),
                            !writer->table->warehouse->partitions.misses_null, false);
    case METHOD_OVERWRITE_PARTITIONS:
        return replacing_partitions(outlook);
    default:
        return replacing_batches(outlook);
    }
}

static const char *replacing_days(const Outlook *outlook)
{
    const Column *time = outlook->foresight->event_time;
    Sql sql = outlook->writer.sql;
    const char *day = time ? sql_day(sql, sql_name(sql, time->name), time->kind) : NULL;
    return day ? replacing_by(outlook, (Strings){&day, 1, 0}, false, false) : outlook->writer.source;
}

static const char *alias_in_predicates(const Writer *writer)
{
    const Strategy *strategy = writer->strategy;
    const char *alias = strategy->join_alias && writer->config->key_is_list ? strategy->join_alias : strategy->alias;
    return alias ? alias : writer->table->warehouse->table_is_dest_alias ? DEST_ALIAS : writer->write->this_alias;
}

/* Many of dbt's macros put no parentheses around a predicate, so that an OR in it reaches any row. */
static bool predicate_may_escape(Sql sql, const ModelConfig *config)
{
    for (size_t i = 0; i < config->predicates.count; i++) {
        Tokens tokens = sql_code_tokens(sql.arena, &sql.dialect->lexicon, config->predicates.items[i]);
        for (size_t at = 0; at < tokens.count; at++) {
            if (token_is(tokens.items[at], "or")) {
                return true;
            }
            at = token_is(tokens.items[at], "(") ? token_closing(tokens, at) : at;
        }
    }
    return false;
}

bool foresee_columns(ModelTable *table, const ModelWrite *write, Columns incoming, Error *err)
{
    Writer writer = writer_open(table->arena, table, write);
    writer.strategy =
        warehouse_strategy(table->warehouse, write->config, strategy_name(table->warehouse, write->config));
    for (size_t i = 0; i < incoming.count; i++) {
        const Column *given = &incoming.items[i];
        const Column *held = columns_find(table->columns, given->name);
        LIST_PUSH(writer.arena, &writer.incoming, held && held->kind == given->kind ? *held : *given);
    }
    return !writer.strategy || columns_suit(&writer, err);
}

bool foresee_knows(const ModelTable *table, const ModelWrite *write)
{
    const ModelConfig *config = write->config;
    WriteMethod method = strategy_method(table->warehouse, config);
    return method && !model_setting(config, "overwrite_columns") &&
           !predicate_may_escape(db_sql(table->db, table->arena), config) &&
           !(method == METHOD_MERGE && merge_is_customised(config)) &&
           !(method == METHOD_MERGE && table->warehouse->merge.settings == MERGE_BY_RULES &&
             config->predicates.count) &&
           !(method == METHOD_REPLACE_ON_KEYS && config->predicates.count) &&
           !(method == METHOD_OVERWRITE_PARTITIONS && model_setting(config, "partitions"));
}

bool foresee_write(ModelTable *table, const ModelWrite *write, const Foresight *foresight, const char **out, Error *err)
{
    Outlook outlook = {writer_open(table->arena, table, write), foresight, DEST_ALIAS};
    Writer *writer = &outlook.writer;
    writer->target = foresight->stored;
    writer->strategy =
        warehouse_strategy(table->warehouse, write->config, strategy_name(table->warehouse, write->config));
    if (!partitions_resolve_max(writer, &writer->source, err) ||
        (writer->strategy && !writer_read_predicates(writer, err))) {
        return false;
    }
    writer->source = foresee_stored(writer->sql, writer->source, foresight->incoming, table->columns);
    outlook.alias = writer->strategy ? alias_in_predicates(writer) : DEST_ALIAS;
    *out = writer->strategy && foresee_knows(table, write) && !foresight->hook_clears ? by_method(&outlook) : NULL;
    *out = *out ? *out : replacing_days(&outlook);
    return true;
}
