/* Names, strings, numbers and rows in any dialect. */
#include "adapters/spelling.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const Dialect *const DIALECTS[] = {&POSTGRES_DIALECT, &SQLITE_DIALECT,     &DUCKDB_DIALECT,  &SNOWFLAKE_DIALECT,
                                          &BIGQUERY_DIALECT, &DATABRICKS_DIALECT, &REDSHIFT_DIALECT};

static const TypeNames COMMON_TYPES[] = {
    {"boolean,bool", .kind = KIND_BOOLEAN},
    {"tinyint,smallint,integer,int,bigint,int2,int4,int8,int64,serial,bigserial", .kind = KIND_INTEGER},
    {"numeric,decimal,number,bignumeric", .kind = KIND_DECIMAL},
    {"real,float,double,double precision,float4,float8,float64", .kind = KIND_FLOAT},
    {"text,string,varchar,character varying,char,character,bpchar,name,citext", .kind = KIND_TEXT},
    {"bytea,blob,binary,varbinary,bytes,varbyte,binary varying", .kind = KIND_BINARY},
    {"date", .kind = KIND_DATE},
    {"timestamp,timestamp without time zone,timestamp_ntz,datetime", .kind = KIND_TIMESTAMP},
    {"timestamptz,timestamp with time zone,timestamp_tz,timestamp_ltz", .kind = KIND_TIMESTAMP_ZONED},
    {"json,jsonb,variant,super", .kind = KIND_JSON},
    {0},
};

/* Reserved in at least one dialect, and likely as the name of a table or schema. */
#define RESERVED_WORDS                                                                                              \
    "all and array as by case check column constraint create current default desc end from full group groups in "   \
    "index is join left like limit new not null of offset on or order partition primary range references right "    \
    "row rows sample schema select set table to transaction union unique update user using values when where with " \
    "window"

const Dialect *dialect_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(DIALECTS); i++) {
        if (text_equal_folded(DIALECTS[i]->name, name)) {
            return DIALECTS[i];
        }
    }
    return NULL;
}

Strings dialect_names(Arena *arena)
{
    Strings names = {0};
    for (size_t i = 0; i < COUNT_OF(DIALECTS); i++) {
        LIST_PUSH(arena, &names, DIALECTS[i]->name);
    }
    return names;
}

const char *spell_with(Arena *arena, const char *pattern, const char *const operands[SPELL_OPERANDS])
{
    if (!pattern) {
        return operands[0];
    }
    Text text = {.arena = arena};
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '$' && at[1] >= '1' && at[1] <= '0' + SPELL_OPERANDS) {
            text_add(&text, operands[*++at - '1']);
        } else {
            text_add_char(&text, *at);
        }
    }
    return text_string(&text);
}

static const TypeNames *find_type_in(Arena *arena, const TypeNames *types, const char *name)
{
    for (; types && types->names; types++) {
        if (strings_contain_folded(strings_split(arena, types->names, ','), name)) {
            return types;
        }
    }
    return NULL;
}

/* "timestamp(3) with time zone" is looked up without its precision, and "string collate x" without its collation. */
const TypeNames *dialect_type(const Dialect *dialect, const char *type)
{
    Arena arena = {0};
    const char *closing = strrchr(type, ')');
    const char *name = arena_printf(&arena, "%.*s%s", (int)strcspn(type, "(<"), type,
                                    closing && !strchr(type, '<') ? closing + 1 : "");
    const char *collation = strcasestr(name, " collate ");
    name = collation ? arena_strndup(&arena, name, (size_t)(collation - name)) : name;
    const TypeNames *found = find_type_in(&arena, dialect->spelling->types, name);
    found = found ? found : find_type_in(&arena, COMMON_TYPES, name);
    arena_release(&arena);
    return found;
}

ColumnKind dialect_kind(const Dialect *dialect, const char *type)
{
    if (dialect == &SQLITE_DIALECT) {
        return KIND_UNTYPED;
    }
    const TypeNames *found = dialect_type(dialect, type);
    return found ? found->kind : KIND_OTHER;
}

const char *dialect_fold(Sql sql, NamePart part)
{
    Folding folding = sql.dialect->spelling->folding;
    if (part.quoted || folding == FOLDS_NOTHING) {
        return part.text;
    }
    return folding == FOLDS_UPPER ? text_upper(sql.arena, part.text) : text_lower(sql.arena, part.text);
}

bool dialect_same_name(Sql sql, NamePart a, NamePart b)
{
    return (sql.dialect->spelling->ignores_case ? text_equal_folded : text_equal)(dialect_fold(sql, a),
                                                                                  dialect_fold(sql, b));
}

static const char *enclose(Arena *arena, const char *value, char quote, bool backslashes, bool backslash_quotes)
{
    Text text = {.arena = arena};
    text_add_char(&text, quote);
    for (const char *at = value; *at; at++) {
        if (backslash_quotes && (*at == '\n' || *at == '\r')) {
            text_add(&text, *at == '\n' ? "\\n" : "\\r");
        } else if (backslash_quotes && at[0] == '$' && at[1] == '{') {
            text_add(&text, "\\u0024"); /* Spark expands ${name} even inside a string. */
        } else if (*at == quote || (backslashes && *at == '\\')) {
            text_addf(&text, "%c%c", backslash_quotes ? '\\' : *at, *at);
        } else {
            text_add_char(&text, *at);
        }
    }
    text_add_char(&text, quote);
    return text_string(&text);
}

const char *sql_name(Sql sql, const char *name)
{
    bool backslashes = sql.dialect->lexicon.backslash_names;
    return enclose(sql.arena, name, sql.dialect->quote, backslashes, backslashes);
}

const char *sql_string(Sql sql, const char *value)
{
    const struct Spelling *spelling = sql.dialect->spelling;
    if (spelling->escape_prefix && strchr(value, '\\')) {
        return arena_printf(sql.arena, "E%s", enclose(sql.arena, value, '\'', true, false));
    }
    return enclose(sql.arena, value, '\'', sql.dialect->lexicon.backslash_escapes, spelling->backslash_quotes);
}

static bool is_plain_word(const char *name)
{
    for (const char *at = name; *at; at++) {
        if (!isalnum((unsigned char)*at) && *at != '_') {
            return false;
        }
    }
    return *name && !isdigit((unsigned char)*name);
}

static const char *name_part(Sql sql, NamePart part)
{
    Token word = {.kind = TOKEN_WORD, .start = part.text, .length = strlen(part.text)};
    if (!part.quoted && is_plain_word(part.text) && !token_in(word, RESERVED_WORDS)) {
        return part.text;
    }
    return sql_name(sql, dialect_fold(sql, part));
}

const char *sql_relation(Sql sql, const Relation *relation)
{
    if (relation->location) {
        return relation->location;
    }
    const NamePart parts[] = {relation->database, relation->schema, relation->identifier};
    Strings written = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].text) {
            LIST_PUSH(sql.arena, &written, name_part(sql, parts[i]));
        }
    }
    return strings_join(sql.arena, written, ".");
}

const char *sql_floor_divide(Sql sql, const char *integer, int64_t divisor)
{
    return spell(sql.arena, sql.dialect->spelling->value.floor_divide, sql_to_integer(sql, integer),
                 arena_printf(sql.arena, "%" PRId64, divisor));
}

const char *sql_remainder(Sql sql, const char *integer, int64_t divisor)
{
    const char *pattern = sql.dialect->spelling->value.remainder;
    return spell(sql.arena, pattern ? pattern : "($1) % $2", integer, arena_printf(sql.arena, "%" PRId64, divisor));
}

const char *sql_row_place(Sql sql)
{
    const char *own = sql.dialect->spelling->value.row_place;
    return own ? own : "row_number() over (order by 0 + 0)";
}

const char *sql_to_integer(Sql sql, const char *number)
{
    return spell(sql.arena, sql.dialect->spelling->value.to_integer, number);
}

const char *sql_to_float(Sql sql, const char *number)
{
    return spell(sql.arena, sql.dialect->spelling->value.to_float, number);
}

/* In SQLite a value has its own type, whatever the caller knows of the column. */
static ColumnKind kind_in(Sql sql, const Column *column)
{
    return sql.dialect == &SQLITE_DIALECT ? KIND_UNTYPED : column->kind;
}

const char *sql_to_text(Sql sql, const char *value, const Column *column)
{
    const char *const *patterns = sql.dialect->spelling->value.text;
    const TypeNames *type = column->kind == KIND_OTHER && column->type ? dialect_type(sql.dialect, column->type) : NULL;
    const char *pattern = type && type->text ? type->text : patterns[kind_in(sql, column)];
    return spell(sql.arena, pattern ? pattern : patterns[KIND_TEXT], value);
}

const char *sql_comparable(Sql sql, const char *value, const Column *column)
{
    const ValueSpelling *spelling = &sql.dialect->spelling->value;
    ColumnKind kind = kind_in(sql, column);
    if (spelling->comparable[kind] || (kind != KIND_TEXT && kind != KIND_JSON && kind != KIND_OTHER)) {
        return spell(sql.arena, spelling->comparable[kind], value);
    }
    /* Some types have no equality, and that of others is loose: to PostgreSQL, two boxes of one area are equal. */
    const char *text = sql_to_text(sql, value, column);
    bool collated = !spelling->types_show_collation || (column->type && strcasestr(column->type, " collate "));
    return collated ? spell(sql.arena, spelling->bytewise, text) : text;
}

Column sql_comparable_column(Sql sql, const Column *column)
{
    ColumnKind kind = kind_in(sql, column);
    bool stays_json = kind == KIND_JSON && sql.dialect == &SNOWFLAKE_DIALECT;
    if (stays_json || (kind != KIND_JSON && kind != KIND_OTHER)) {
        return *column;
    }
    return (Column){.name = column->name, .type = "text", .kind = KIND_TEXT};
}

const char *sql_partition_term(Sql sql, const char *value, const Column *column)
{
    bool refused = sql.dialect == &BIGQUERY_DIALECT && column->kind == KIND_FLOAT; /* though GROUP BY takes it */
    return refused ? spell(sql.arena, sql.dialect->spelling->value.canonical[KIND_FLOAT], value) : value;
}

const char *sql_same(Sql sql, const char *a, const char *b)
{
    return spell(sql.arena, sql.dialect->spelling->value.same, a, b);
}

const char *sql_same_in_join(Sql sql, const char *a, const char *b)
{
    const char *pattern = sql.dialect->spelling->value.same_in_join;
    return pattern ? spell(sql.arena, pattern, a, b) : sql_same(sql, a, b);
}

/* As a balanced tree, since engines limit the depth of an expression. */
static const char *concatenate(Arena *arena, const char *const *fields, size_t count)
{
    if (count < 2) {
        return count ? fields[0] : "''";
    }
    size_t half = count / 2;
    return arena_printf(arena, "(%s || %s)", concatenate(arena, fields, half),
                        concatenate(arena, fields + half, count - half));
}

static const char *canonical_text(Sql sql, const Expression *value)
{
    ColumnKind kind = kind_in(sql, &value->column);
    const char *pattern = sql.dialect->spelling->value.canonical[kind];
    if (pattern) {
        return spell(sql.arena, pattern, value->sql);
    }
    bool compares_as_text = kind == KIND_TEXT || kind == KIND_JSON || kind == KIND_OTHER;
    return (compares_as_text ? sql_comparable : sql_to_text)(sql, value->sql, &value->column);
}

const char *sql_row_id(Sql sql, Expressions values)
{
    const ValueSpelling *spelling = &sql.dialect->spelling->value;
    const char *field =
        spelling->row_field ? spelling->row_field : "coalesce('v' || replace($1, ',', ',,') || ',.', 'n')";
    const char **fields = ARENA_ARRAY(sql.arena, const char *, values.count);
    for (size_t i = 0; i < values.count; i++) {
        fields[i] = spell(sql.arena, field, canonical_text(sql, &values.items[i]));
    }
    return spell(sql.arena, spelling->row_id, concatenate(sql.arena, fields, values.count));
}

const Dialect *dialect_of_vendor(const char *name)
{
    static const struct {
        const char *part;
        const Dialect *dialect;
    } VENDORS[] = {
        {"snowflake", &SNOWFLAKE_DIALECT},   {"bigquery", &BIGQUERY_DIALECT}, {"spark", &DATABRICKS_DIALECT},
        {"databricks", &DATABRICKS_DIALECT}, {"redshift", &REDSHIFT_DIALECT}, {"duckdb", &DUCKDB_DIALECT},
        {"postgres", &POSTGRES_DIALECT},     {"sqlite", &SQLITE_DIALECT},
    };
    for (size_t i = 0; i < COUNT_OF(VENDORS); i++) {
        if (strcasestr(name, VENDORS[i].part)) {
            return VENDORS[i].dialect;
        }
    }
    return NULL;
}
