/* Times in any dialect. */
#include "adapters/spelling.h"

static ColumnKind kind_in(Sql sql, ColumnKind kind)
{
    if (sql.dialect == &SQLITE_DIALECT) {
        return KIND_UNTYPED;
    }
    return kind == KIND_DECIMAL || kind == KIND_FLOAT ? KIND_INTEGER : kind;
}

/* A value of a kind that is no time is read from its text, which gives NULL unless it spells one. */
static const char *wall_time(Sql sql, const char *value, ColumnKind kind)
{
    const char *const *patterns = sql.dialect->spelling->time.wall;
    kind = kind_in(sql, kind);
    if (kind == KIND_TEXT || !patterns[kind]) {
        return spell(sql.arena, patterns[KIND_TEXT], sql_to_text(sql, value, &(Column){.kind = kind}));
    }
    const char *wall = spell(sql.arena, patterns[kind], value);
    if (kind != KIND_INTEGER) {
        return wall;
    }
    /* 20250301 is a date, as marts often keep them, and not a second of August 1970. */
    const char *digits = sql_to_text(sql, sql_to_integer(sql, value), &(Column){.kind = KIND_INTEGER});
    const char *date =
        spell(sql.arena, "(substring($1, 1, 4) || '-' || substring($1, 5, 2) || '-' || substring($1, 7, 2))", digits);
    return spell(sql.arena, "case when ($1) between 19000101 and 21991231 then $2 else $3 end", value,
                 spell(sql.arena, patterns[KIND_TEXT], date), wall);
}

const char *sql_epoch(Sql sql, const char *value, ColumnKind kind)
{
    return spell(sql.arena, sql.dialect->spelling->time.epoch, wall_time(sql, value, kind));
}

const char *sql_microseconds(Sql sql, const char *value, const Column *column)
{
    const TypeNames *type = kind_is_time(column->kind) ? dialect_type(sql.dialect, column->type) : NULL;
    if (type && type->microseconds) {
        return spell(sql.arena, type->microseconds, value);
    }
    return spell(sql.arena, sql.dialect->spelling->time.microseconds, wall_time(sql, value, column->kind));
}

const char *sql_day(Sql sql, const char *value, ColumnKind kind)
{
    if (kind_in(sql, kind) == KIND_DATE) {
        return value;
    }
    return spell(sql.arena, sql.dialect->spelling->time.day, wall_time(sql, value, kind));
}

const char *sql_time_literal(Sql sql, ColumnKind kind, Instant instant)
{
    const TimeSpelling *spelling = &sql.dialect->spelling->time;
    if (kind_in(sql, kind) == KIND_DATE) {
        return arena_printf(sql.arena, "date '%s'", instant_date(sql.arena, instant));
    }
    return spell(sql.arena, kind == KIND_TIMESTAMP_ZONED ? spelling->zoned_literal : spelling->wall_literal,
                 instant_plain(sql.arena, instant));
}

const char *sql_time_like(Sql sql, const char *value, const Column *column, bool as_epoch, Instant instant)
{
    Arena *arena = sql.arena;
    ColumnKind kind = kind_in(sql, column->kind);
    const char *epoch = arena_printf(arena, "%lld", (long long)floor_divide(instant, SECOND));
    if (kind_is_time(kind)) {
        return spell(arena, "cast($1 as $2)", sql_time_literal(sql, kind, instant), column->type);
    }
    if (kind == KIND_INTEGER) {
        return spell(arena, "case when ($1) between 19000101 and 21991231 then $2 else $3 end", value,
                     text_replace(arena, instant_date(arena, instant), "-", ""), epoch);
    }
    const char *text =
        as_epoch ? sql_string(sql, epoch)
                 : spell(arena, "case when $1 like '__________T%' then $2 else $3 end", value,
                         sql_string(sql, instant_iso(arena, instant)), sql_string(sql, instant_plain(arena, instant)));
    return kind == KIND_UNTYPED ? spell(arena, "case when typeof($1) = 'text' then $2 else $3 end", value, text, epoch)
                                : text;
}

const char *sql_time_compare(Sql sql, const char *value, ColumnKind kind, const char *comparison, Instant instant)
{
    kind = kind_in(sql, kind);
    if (kind == KIND_DATE && (text_equal(comparison, "<") || text_equal(comparison, ">="))) {
        instant += DAY - 1; /* A date is before 06:00 on a day just when it is before the next day. */
    }
    const char *operand = kind_is_time(kind) ? arena_printf(sql.arena, "(%s)", value) : wall_time(sql, value, kind);
    kind = !kind_is_time(kind) && sql.dialect->spelling->time.walls_are_zoned ? KIND_TIMESTAMP_ZONED : kind;
    return arena_printf(sql.arena, "%s %s %s", operand, comparison, sql_time_literal(sql, kind, instant));
}

const char *sql_time_unreadable(Sql sql, const char *value, ColumnKind kind)
{
    if (kind_is_time(kind_in(sql, kind))) {
        return NULL;
    }
    return arena_printf(sql.arena, "((%s) is not null and %s is null)", value, wall_time(sql, value, kind));
}

bool sql_time_is_utc(Sql sql, const Column *column, const char *zone)
{
    const char *offset_type = sql.dialect->spelling->time.type_with_offset;
    return kind_is_time(kind_in(sql, column->kind)) &&
           !(offset_type && text_starts_with(text_lower(sql.arena, column->type), offset_type)) &&
           strings_contain_folded(strings_split(sql.arena, "UTC Etc/UTC GMT Etc/GMT", ' '), zone);
}

const char *sql_for_pasting(Sql sql, const char *statement)
{
    Tokens tokens = sql_tokenize(sql.arena, &sql.dialect->lexicon, statement);
    bool *closes_call = ARENA_ARRAY(sql.arena, bool, tokens.count + 1);
    Text text = {.arena = sql.arena};
    for (size_t i = 0; i < tokens.count; i++) {
        Token token = tokens.items[i];
        text_add(&text, closes_call[i] ? ", 'auto'" : "");
        if (token_is(token, SQLITE_TIME_FUNCTION) && token_is(token_at(tokens, i + 1), "(")) {
            closes_call[token_closing(tokens, i + 1)] = true;
            text_add(&text, "datetime");
        } else {
            text_add_bytes(&text, token.start, token.length);
        }
    }
    return text_string(&text);
}

const char *sql_time_partition(Sql sql, const char *value, const char *type, Period period)
{
    const TimeSpelling *time = &sql.dialect->spelling->time;
    const char *pattern = text_equal(type, "date") && period == PERIOD_DAY ? time->date_partition : time->partition;
    return pattern ? spell(sql.arena, pattern, value, type, period_name(period)) : NULL;
}

/* dbt-bigquery's own way, in predicate_for_avoid_require_partition_filter. */
const char *sql_any_value_of(Sql sql, Columns columns)
{
    Strings terms = {0};
    for (size_t i = 0; i < columns.count; i++) {
        LIST_PUSH(sql.arena, &terms,
                  spell(sql.arena, "($1 is null or $1 is not null)", sql_name(sql, columns.items[i].name)));
    }
    return terms.count ? strings_join(sql.arena, terms, " and ") : NULL;
}

const char *sql_every_partition(Sql sql, Columns columns)
{
    Columns times = {0};
    for (size_t i = 0; sql.dialect->spelling->time.filter_demand && i < columns.count; i++) {
        if (kind_is_time(columns.items[i].kind)) {
            LIST_PUSH(sql.arena, &times, columns.items[i]);
        }
    }
    return sql_any_value_of(sql, times);
}

const char *sql_whole_table(Sql sql, const char *from, Columns columns)
{
    const char *condition = sql_every_partition(sql, columns);
    return condition ? arena_printf(sql.arena, "(select * from %s as bp_whole where %s)", from, condition) : from;
}
