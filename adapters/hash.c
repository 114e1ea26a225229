#include "adapters/hash.h"

#include "adapters/spelling.h"

#include <inttypes.h>

/* Unrelated positive constants, by the SplitMix64 finalizer. */
static int64_t constant(uint64_t index)
{
    uint64_t bits = (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (int64_t)((bits ^ (bits >> 31)) >> 1);
}

/* PostgreSQL's own hashes are made for hash tables, where a collision costs only time. Those of bigint and timestamp
 * fold the high half into the low, and that of numeric drops the sign and XORs the exponent in unmixed. Each form
 * here feeds every bit of the value through the mixing function. */
static const char *postgres_value_hash(Sql sql, const Expression *value, int64_t seed)
{
    Arena *arena = sql.arena;
    const char *bytes = value->sql;
    switch (value->column.kind) {
    case KIND_INTEGER: /* The second argument is the only one that is mixed in with all its 64 bits. */
        return arena_printf(arena, "hashint4extended(%" PRId64 ", cast(%s as bigint))", seed >> 32, value->sql);
    case KIND_BOOLEAN:
        return arena_printf(arena, "hashint4extended(cast(%s as integer), %" PRId64 ")", value->sql, seed);
    case KIND_FLOAT:
        return arena_printf(arena, "hashfloat8extended(%s, %" PRId64 ")", value->sql, seed);
    case KIND_DECIMAL: /* NaN and the infinities share one hash; NaN and Infinity also share a sign. */
        return arena_printf(arena,
                            "hashint4extended(numeric_cmp(%s, 0) + cast(cast(%s as numeric) = 'NaN' as integer), "
                            "hash_numeric_extended(%s, %" PRId64 "))",
                            value->sql, value->sql, value->sql, seed);
    case KIND_DATE:
        bytes = arena_printf(arena, "date_send(%s)", value->sql);
        break;
    case KIND_TIMESTAMP:
        bytes = arena_printf(arena, "timestamp_send(%s)", value->sql);
        break;
    case KIND_TIMESTAMP_ZONED:
        bytes = arena_printf(arena, "timestamptz_send(%s)", value->sql);
        break;
    case KIND_BINARY:
        break;
    default: /* Every other comparable value is text, compared as bytes. */
        return arena_printf(arena, "hashtextextended(%s, %" PRId64 ")", value->sql, seed);
    }
    /* Before version 18, SQL reaches the hash of bytea only through an array. */
    return arena_printf(arena, "hash_array_extended(array[%s], %" PRId64 ")", bytes, seed);
}

/* Each column has its own seed. The last round keeps values that two rows have swapped from cancelling in the sum. */
static const char *postgres_row_hash(Sql sql, Expressions values)
{
    Strings terms = {0};
    for (size_t i = 0; i < values.count; i++) {
        strings_addf(sql.arena, &terms, "coalesce(%s, %" PRId64 ")",
                     postgres_value_hash(sql, &values.items[i], constant(2 * i)), constant(2 * i + 1));
    }
    return arena_printf(sql.arena, "hashint4extended(0,\n    %s)", strings_join(sql.arena, terms, "\n    # "));
}

/* The others hash the row's id, and widen the result so that the sum cannot overflow. */
static const struct {
    const char *dialect;
    const char *before;
    const char *after;
} ID_HASHES[] = {
    {"duckdb", "md5_number_lower(", ")"},
    {"snowflake", "md5_number_lower64(", ")"},
    {"bigquery", "cast(farm_fingerprint(", ") as bignumeric)"},
    {"databricks", "cast(xxhash64(", ") as decimal(38, 0))"},
    {"redshift", "cast(strtol(left(md5(", "), 15), 16) as decimal(38, 0))"},
};

const char *sql_row_hash(Sql sql, Expressions values)
{
    if (text_equal(sql.dialect->name, "postgres")) {
        return postgres_row_hash(sql, values);
    }
    for (size_t i = 0; i < COUNT_OF(ID_HASHES); i++) {
        if (text_equal(sql.dialect->name, ID_HASHES[i].dialect)) {
            return arena_printf(sql.arena, "%s%s%s", ID_HASHES[i].before, sql_row_id(sql, values), ID_HASHES[i].after);
        }
    }
    return NULL;
}

const char *sql_row_checksum(Sql sql, Expressions values)
{
    const char *hash = sql_row_hash(sql, values);
    return hash ? hash : arena_printf(sql.arena, SQLITE_CHECKSUM_FUNCTION "(%s)", sql_row_id(sql, values));
}

Expressions sql_column_values(Sql sql, Columns columns)
{
    Expressions values = {0};
    for (size_t i = 0; i < columns.count; i++) {
        const Column *column = &columns.items[i];
        LIST_PUSH(
            sql.arena, &values,
            (Expression){sql_comparable(sql, sql_name(sql, column->name), column), sql_comparable_column(sql, column)});
    }
    return values;
}

const char *sql_column_list(Sql sql, Columns columns)
{
    Strings names = {0};
    for (size_t i = 0; i < columns.count; i++) {
        LIST_PUSH(sql.arena, &names, sql_name(sql, columns.items[i].name));
    }
    return strings_join(sql.arena, names, ", ");
}
