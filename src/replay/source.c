#include "replay/source.h"

#include "adapters/hash.h"
#include "adapters/hidden_columns.h"
#include "adapters/sample.h"
#include "model/names.h"

static const char *compared(Sql sql, TimeColumn time, const char *comparison, Instant instant)
{
    return sql_time_compare(sql, time.sql, time.kind, comparison, instant);
}

static const char *null_or(Sql sql, TimeColumn time, const char *comparison, Instant instant)
{
    return arena_printf(sql.arena, "(%s is null or %s)", time.sql, compared(sql, time, comparison, instant));
}

static bool names_column(Sql sql, const char *expression, const Column *column)
{
    Tokens tokens = expression ? sql_code_tokens(sql.arena, &sql.dialect->lexicon, expression) : (Tokens){0};
    for (size_t i = 0; i < tokens.count; i++) {
        if (text_equal_folded(name_unquoted(sql.arena, token_text(sql.arena, tokens.items[i])), column->name)) {
            return true;
        }
    }
    return false;
}

Columns source_stamps(Sql sql, const Source *source)
{
    Columns stamps = {0};
    for (size_t i = 0; i < source->columns.count; i++) {
        const Column *column = &source->columns.items[i];
        Role role = name_role(column->name);
        bool may_hold_times = kind_is_time(column->kind) || kind_is_number(column->kind) || column->kind == KIND_TEXT ||
                              column->kind == KIND_UNTYPED;
        if (may_hold_times && !names_column(sql, source->event.sql, column) &&
            (role == ROLE_LOAD_TIME || role == ROLE_UPDATE_TIME || names_column(sql, source->loaded.sql, column))) {
            LIST_PUSH(sql.arena, &stamps, *column);
        }
    }
    return stamps;
}

/* Each column as it is selected, by position. They start as NULL, for the column itself. */
static const char **plain_columns(Sql sql, const Source *source)
{
    return ARENA_ARRAY(sql.arena, const char *, source->columns.count + 1);
}

static const char *select_list(Sql sql, const Source *source, const char *const *values)
{
    Strings columns = {0};
    bool any = source->snapshot || source->revealed.count; /* which are read with further columns */
    for (size_t i = 0; i < source->columns.count; i++) {
        const char *name = sql_name(sql, source->columns.items[i].name);
        LIST_PUSH(sql.arena, &columns, values[i] ? arena_printf(sql.arena, "%s as %s", values[i], name) : name);
        any = any || values[i];
    }
    return any ? strings_join(sql.arena, columns, ", ") : "*";
}

/* `hidden` shows `otherwise` unless `shown` holds. */
static void hide_column(Sql sql, const Source *source, const char *hidden, const char *shown, const char *otherwise,
                        const char **values)
{
    for (size_t i = 0; i < source->columns.count; i++) {
        if (text_equal(sql_name(sql, source->columns.items[i].name), hidden)) {
            values[i] = arena_printf(sql.arena, "case when %s then %s else %s end", shown, hidden, otherwise);
        }
    }
}

/* A stamp that is later already, or no time at all, stays as it is. */
static void restamp(Sql sql, const Source *source, Trouble trouble, const char **values)
{
    Columns stamps = source_stamps(sql, source);
    for (size_t i = 0; i < source->columns.count; i++) {
        const Column *column = &source->columns.items[i];
        if (values[i] || !columns_find(stamps, column->name)) {
            continue;
        }
        TimeColumn stamp = {sql_name(sql, column->name), column->kind};
        /* Text that the load time reads as a number, as dlt's is, holds epoch seconds. */
        bool is_epoch = kind_is_number(source->loaded.kind) && names_column(sql, source->loaded.sql, column);
        values[i] = arena_printf(sql.arena, "case when %s and %s then %s else %s end", trouble.rows,
                                 compared(sql, is_epoch ? source->loaded : stamp, "<", trouble.at),
                                 sql_time_like(sql, stamp.sql, column, is_epoch, trouble.at), stamp.sql);
    }
}

/* A snapshot closes a row when its successor arrives, which may be long after the time that it is closed with. */
static const char *with_successors(Sql sql, const Source *source, const char *from)
{
    const SnapshotColumns *snapshot = source->snapshot;
    const char *over =
        arena_printf(sql.arena, "over (partition by %s order by %s)", snapshot->key, snapshot->valid_from.sql);
    return arena_printf(sql.arena,
                        "(select t.*, lead(%s) %s as bp_next_from, lead(%s) %s as bp_next_loaded from %s as t)",
                        snapshot->valid_from.sql, over, source->loaded.sql, over, from);
}

static void hide_open_ends(Sql sql, const Source *source, Instant now, const char **values)
{
    const SnapshotColumns *snapshot = source->snapshot;
    const char *closed = compared(sql, snapshot->valid_to, "<=", now);
    if (source->arrival != ARRIVAL_VALIDITY) {
        TimeColumn next_loaded = {"bp_next_loaded", source->loaded.kind};
        closed =
            arena_printf(sql.arena, "bp_next_from = %s and %s or (bp_next_from is null or bp_next_from <> %s) and %s",
                         snapshot->valid_to.sql, null_or(sql, next_loaded, "<=", now), snapshot->valid_to.sql, closed);
    }
    hide_column(sql, source, snapshot->valid_to.sql, closed, snapshot->open, values);
}

static const char *select_where(Sql sql, const char *columns, const char *from, const char *alias, Strings conditions)
{
    return arena_printf(sql.arena, "select %s from %s as %s where %s", columns, from, alias,
                        strings_join(sql.arena, conditions, " and "));
}

static const char *with_trouble(Sql sql, const Source *source, const char *from, const char *alias, Trouble trouble,
                                Strings conditions, const char **values)
{
    if (trouble.kind == TROUBLE_ABSENT) {
        strings_addf(sql.arena, &conditions, "case when %s then 0 else 1 end = 1", trouble.rows);
    } else if (trouble.kind == TROUBLE_ABSENT_FROM) {
        strings_addf(sql.arena, &conditions, "case when %s and %s then 0 else 1 end = 1",
                     compared(sql, source->event, ">=", trouble.at), trouble.rows);
    } else if (trouble.kind == TROUBLE_RESTAMPED) {
        restamp(sql, source, trouble, values);
    }
    const char *rows = select_where(sql, select_list(sql, source, values), from, alias, conditions);
    if (trouble.kind != TROUBLE_DOUBLED) {
        return rows;
    }
    restamp(sql, source, trouble, values);
    LIST_PUSH(sql.arena, &conditions, trouble.rows);
    return arena_printf(sql.arena, "%s union all %s", rows,
                        select_where(sql, select_list(sql, source, values), from, alias, conditions));
}

const char *source_as_seen(Sql sql, const Source *source, const char *from, const char *alias, Sight sight)
{
    Strings conditions = {0};
    const char **values = plain_columns(sql, source);
    if (source->loaded.sql) {
        LIST_PUSH(sql.arena, &conditions, null_or(sql, source->loaded, "<=", sight.loaded_by));
    }
    if (source->loaded.sql && sight.loaded_after != NO_INSTANT) {
        LIST_PUSH(sql.arena, &conditions, compared(sql, source->loaded, ">", sight.loaded_after));
    }
    if (source->snapshot) {
        hide_open_ends(sql, source, sight.changed_by, values);
        from = source->arrival == ARRIVAL_VALIDITY ? from : with_successors(sql, source, from);
    } else if (source->removed.sql) {
        hide_column(sql, source, source->removed.sql, compared(sql, source->removed, "<=", sight.changed_by), "null",
                    values);
        LIST_PUSH(sql.arena, &conditions, null_or(sql, source->removed, ">", sight.changed_by));
    }
    if (source->event.sql && sight.left_out.start < sight.left_out.end) {
        const char *older =
            sight.left_out.start == NO_INSTANT ? "1 = 0" : compared(sql, source->event, "<", sight.left_out.start);
        strings_addf(sql.arena, &conditions, "(%s or %s)", null_or(sql, source->event, ">=", sight.left_out.end),
                     older);
    }
    return conditions.count ? arena_printf(sql.arena, "(%s)",
                                           with_trouble(sql, source, from, alias, sight.trouble, conditions, values))
                            : from;
}

Columns source_ordinary_columns(const Source *source)
{
    return (Columns){.items = source->columns.items, .count = source->columns.count - source->revealed.count};
}

bool source_reveal(Arena *arena, Db *db, Source *source, const char *sql, Error *err)
{
    size_t before = source->revealed.count;
    if (source->stored && !db_add_hidden(db, arena, source->stored, sql, &source->columns, &source->revealed, err)) {
        return false;
    }
    if (source->revealed.count > before) {
        source->table = sql_showing(db_sql(db, arena), source->stored, source->revealed, NULL);
    }
    return true;
}

bool source_is_timed_by_storage(Sql sql, const Source *source)
{
    bool named = false;
    for (size_t i = source_ordinary_columns(source).count; i < source->columns.count; i++) {
        named |= names_column(sql, source->loaded.sql, &source->columns.items[i]);
    }
    return named;
}

static const char *copied_columns(Sql sql, const Source *source, bool into_copy)
{
    Text list = {.arena = sql.arena};
    text_add(&list, source->revealed.count ? sql_column_list(sql, source_ordinary_columns(source)) : "*");
    for (size_t i = 0; i < source->revealed.count; i++) {
        const char *hidden = sql_name(sql, source->revealed.items[i]);
        const char *plain = arena_printf(sql.arena, "bp_hidden_%zu", i);
        text_addf(&list, ", %s as %s", into_copy ? hidden : plain, into_copy ? plain : hidden);
    }
    return text_string(&list);
}

const char *source_copy_query(Sql sql, const Source *source)
{
    return arena_printf(sql.arena, "select %s from %s as t", copied_columns(sql, source, true),
                        sql_whole_table(sql, source->table, source->columns));
}

void source_use_copy(Sql sql, Source *source, const char *copy)
{
    source->copied = true;
    source->table = source->revealed.count
                        ? arena_printf(sql.arena, "(select %s from %s as t)", copied_columns(sql, source, false), copy)
                        : copy;
}

static bool refuse_unreadable(Sql sql, Db *db, const char *from, TimeColumn time, Error *err)
{
    const char *unreadable = sql_time_unreadable(sql, time.sql, time.kind);
    Rows rows = {0};
    if (unreadable && !db_query_read_only(db, sql.arena,
                                          arena_printf(sql.arena, "select %s as bp_time from %s as t where %s limit 1",
                                                       time.sql, from, unreadable),
                                          &rows, err)) {
        return false;
    }
    if (rows.count) {
        if (db_withholds_values(db)) {
            error_set(err, ERROR_INPUT, "it holds a value that is not a time (to see it, run with --samples 1)");
        } else {
            error_set(err, ERROR_INPUT, "it holds '%s', which is not a time",
                      sample_value(sql.arena, rows_text(&rows, 0, 0)));
        }
        return error_hint(err, "Times must be ISO text with the year first, or epoch seconds.");
    }
    return true;
}

/* Any number reads as epoch seconds, and an id taken for a load time would put every row in 1970. */
static bool refuse_small_numbers(Sql sql, Db *db, const char *from, TimeColumn time, Error *err)
{
    enum {
        LEAST_LIKELY_EPOCH = 315532800
    }; /* 1980 */
    Rows rows = {0};
    if (!kind_is_time(time.kind) && !db_query_read_only(db, sql.arena,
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

bool source_time_column(Arena *arena, Db *db, Source *source, const char *from, const char *written, TimeColumn *out,
                        Error *err)
{
    Sql sql = db_sql(db, arena);
    if (from == source->table) {
        if (!source_reveal(arena, db, source, written, err)) {
            return false;
        }
        from = source->table;
    }
    const Column *column = columns_find(source->columns, written);
    TimeColumn time = {0};
    if (column) {
        time = (TimeColumn){sql_name(sql, column->name), column->kind};
    } else if (sql_code_tokens(arena, &sql.dialect->lexicon, written).count == 1) {
        error_set(err, ERROR_INPUT, "there is no such column");
        return error_hint(err, "Its columns are %s.", strings_join(arena, columns_names(arena, source->columns), ", "));
    } else {
        Columns computed;
        if (!db_columns(db, arena, arena_printf(arena, "(select %s\n as bp_time from %s as t)", written, from),
                        &computed, err)) {
            return false;
        }
        time = (TimeColumn){arena_printf(arena, "(%s)", written), computed.items[0].kind};
    }
    from = sql_whole_table(sql, from, source->columns);
    if (!refuse_unreadable(sql, db, from, time, err) || !refuse_small_numbers(sql, db, from, time, err)) {
        return false;
    }
    *out = time;
    return true;
}
