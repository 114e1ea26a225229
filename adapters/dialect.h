/* How an engine spells SQL. Checks and the replay write portable SQL and ask here for all that is not. */
#ifndef ADAPTERS_DIALECT_H
#define ADAPTERS_DIALECT_H

#include "adapters/column.h"
#include "base/instant.h"
#include "sql/relation.h"

/* What the statements that change a table can say. */
typedef struct {
    const char *row_address; /* the hidden column that tells a table's rows apart; or NULL */
    bool standard_merge;     /* it has the standard's MERGE, which refuses to change a row twice */
    bool division_by_zero_fails;
    bool refuses_alias;    /* for the table of a DELETE or a MERGE */
    bool deletes_by_merge; /* only so, where a join chooses the rows */
    bool stages_merges;    /* a subquery in the source of a MERGE cannot read a table */
} WriteAbilities;

/* What a replay may spend where the engine bills by use, unless the user says otherwise. 0 for no limit. */
typedef struct {
    int64_t statements;
    int64_t bytes;
} Ceiling;

enum {
    BILLED_STATEMENTS = 5000 /* some two hours, at a second and a half each */
};

typedef struct Dialect {
    const char *name; /* as in --dialect, and the name of its own warehouse */
    Lexicon lexicon;
    char quote;              /* around names */
    const char *except;      /* the distinct EXCEPT */
    bool column_case_counts; /* `a` and `A` can be two columns of one table */
    bool lenient_columns;    /* it takes a name that two columns have, or a column that is not grouped */
    bool functions_can_set;  /* any function that a query calls may change a setting of the session */
    bool restores_settings;  /* no fresh session can be had, so a setting that a hook changed is put back by name */
    WriteAbilities write;
    Ceiling ceiling;
    const struct Spelling *spelling; /* behind the functions below */
} Dialect;

/* NULL where there is none of that name. */
const Dialect *dialect_find(const char *name);
Strings dialect_names(Arena *arena);
/* Of a type as the dialect writes it, such as "timestamp(3) with time zone". */
ColumnKind dialect_kind(const Dialect *dialect, const char *type);

/* What it takes to write SQL. Every string below lives in the arena. */
typedef struct {
    Arena *arena;
    const Dialect *dialect;
} Sql;

/* Whether the engine takes the two for one name. */
bool dialect_same_name(Sql sql, NamePart a, NamePart b);

/* Names and values, which stay names and values whatever they hold. */
const char *sql_name(Sql sql, const char *name);
const char *sql_string(Sql sql, const char *value);
/* Quotes the parts that are marked as quoted or could not stand bare. */
const char *sql_relation(Sql sql, const Relation *relation);

/* Times. `value` is an expression of the given kind. A date or a zoneless timestamp is taken as written, as if in
 * UTC, so no result depends on the session's zone. On SQLite a value is text in any ISO spelling, or an epoch
 * number. */

/* Whole seconds since 1970, rounded down, as a 64-bit integer. NULL stays NULL; an infinite time is SQL_EPOCH_INFINITY
 * or its negative. */
const char *sql_epoch(Sql sql, const char *value, ColumnKind kind);
#define SQL_EPOCH_INFINITY INT64_C(9000000000000)
/* Microseconds since 1970 as an exact number, with a fraction where the type is finer. NULL for an infinite time. */
const char *sql_microseconds(Sql sql, const char *value, const Column *column);
/* The day, as a value that groups quickly and reaches the client as YYYY-MM-DD, infinity or -infinity. */
const char *sql_day(Sql sql, const char *value, ColumnKind kind);
/* `value OPERATOR instant` for <, <=, >= and >, exact below a second, and fit for an index or partition pruning. */
const char *sql_time_compare(Sql sql, const char *value, ColumnKind kind, const char *comparison, Instant instant);
/* The instant as a value of that kind: its UTC day for a date, and a zoneless timestamp for what is no time. */
const char *sql_time_literal(Sql sql, ColumnKind kind, Instant instant);
/* The instant in the type and the spelling of `value`, which is of that column: a number, or with `as_epoch` text too,
 * holds epoch seconds. */
const char *sql_time_like(Sql sql, const char *value, const Column *column, bool as_epoch, Instant instant);
/* True for a value that is not NULL and yet no time, such as '03/01/2025'. NULL where the kind rules that out. */
const char *sql_time_unreadable(Sql sql, const char *value, ColumnKind kind);
/* The partition that a value of `type` (date, datetime or timestamp) lies in, as the engine names it. NULL where it
 * has no partitions by time. */
const char *sql_time_partition(Sql sql, const char *value, const char *type, Period period);
/* A condition on each of the columns that holds for every row; NULL for no columns. */
const char *sql_any_value_of(Sql sql, Columns columns);
/* That on the times among them, where a table can demand a filter on its partitions; else NULL. It also reaches such a
 * table through a view that renames the column, which adapters/partition_filters.h cannot. */
const char *sql_every_partition(Sql sql, Columns columns);
/* `from`, with that condition. */
const char *sql_whole_table(Sql sql, const char *from, Columns columns);
/* Whether a session in `zone` casts, truncates and compares the column's times as UTC. */
bool sql_time_is_utc(Sql sql, const Column *column, const char *zone);
/* `statement` with current_date, now() and their kin stopped at `now`. Comments stay as they are, and so do
 * strings, but for a 'now' that the engine would read as a time. */
const char *sql_stop_clock(Sql sql, const char *statement, Instant now);

/* A statement as a user can run it. On SQLite, times are read by a function that only batchproof has; this puts
 * SQLite's own in its place, which reads the common spellings, to the second. */
const char *sql_for_pasting(Sql sql, const char *statement);

/* Numbers. */

/* floor(integer / divisor) as a 64-bit integer, also below zero. */
const char *sql_floor_divide(Sql sql, const char *integer, int64_t divisor);
/* What is left of a division, with the sign of `integer`. */
const char *sql_remainder(Sql sql, const char *integer, int64_t divisor);
/* For an ORDER BY: an integer that rises with the order in which the rows are read. */
const char *sql_row_place(Sql sql);
/* A number of any kind as a 64-bit integer, or as a double. */
const char *sql_to_integer(Sql sql, const char *number);
const char *sql_to_float(Sql sql, const char *number);
/* An integer or a decimal, in an exact type that also holds the difference of two. */
const char *sql_widen(Sql sql, const char *number, ColumnKind kind);
/* The first 15 digits of a number of 0 or more, as a literal that makes no float of such a value. */
const char *sql_exact_literal(Sql sql, double number);
/* That share, below 1, of a widened number. An engine with no decimals takes an integer, and rounds towards zero. */
const char *sql_exact_share(Sql sql, const char *number, double share);

/* Values and rows. */

/* Any value as text that loses nothing. */
const char *sql_to_text(Sql sql, const char *value, const Column *column);
/* The value in a form that GROUP BY, ORDER BY and = accept, and that is equal only for equal values: json becomes
 * jsonb or text, and a collation that ignores case is set aside. */
const char *sql_comparable(Sql sql, const char *value, const Column *column);
/* The column that sql_comparable's result belongs to, for passing that on to the functions here. */
Column sql_comparable_column(Sql sql, const Column *column);
/* A comparable value in a form that PARTITION BY accepts too. */
const char *sql_partition_term(Sql sql, const char *value, const Column *column);
/* a = b, with NULL equal to NULL. */
const char *sql_same(Sql sql, const char *a, const char *b);
/* The same for two columns of one plain type, in the form that the engine joins on fastest. */
const char *sql_same_in_join(Sql sql, const char *a, const char *b);

typedef struct {
    const char *sql;
    Column column; /* its type */
} Expression;
typedef LIST(Expression) Expressions;

/* Text, never NULL, that is equal for two rows just when their comparable values are (1.0 and 1.00 too), short of
 * a collision of at least 128 bits. For joining whole rows. */
const char *sql_row_id(Sql sql, Expressions values);

#endif
