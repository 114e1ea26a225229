/* What a dialect is made of, for adapters/ and the scratch space. Each dialect is one table of patterns, in which $1
 * to $4 stand for the operands. A pattern that is NULL leaves its operand as it is, unless it says otherwise. */
#ifndef ADAPTERS_SPELLING_H
#define ADAPTERS_SPELLING_H

#include "adapters/failure.h"
#include "adapters/plans.h"

enum {
    KIND_COUNT = KIND_OTHER + 1,
    SPELL_OPERANDS = 4,
};

typedef enum {
    CLOCK_KEYWORD,  /* with or without parentheses, in which a precision may stand */
    CLOCK_FUNCTION, /* only with empty parentheses: the bare word is a column */
    CLOCK_IN_ZONE,  /* as a keyword, but its argument is a zone, which is $2 with its comma */
} ClockForm;

/* Functions that read the clock. $1 is the instant as a zoned literal. */
typedef struct {
    const char *names; /* parted by spaces */
    ClockForm form;
    const char *stopped;
} ClockFunction;

typedef struct {
    const char *names; /* parted by commas, in lower case and without any length or precision */
    ColumnKind kind;
    const char *text;         /* where that of the kind would lose something; or NULL */
    const char *microseconds; /* of the value itself, where it is finer than a wall time; or NULL */
} TypeNames;

/* Every time is first made a wall time: a timestamp without a zone, in UTC. */
typedef struct {
    bool walls_are_zoned;         /* or a zoned one, where that is the easier to work with in UTC */
    const char *wall[KIND_COUNT]; /* NULL for what is no time; that of KIND_INTEGER serves every number */
    const char *epoch;            /* of a wall time */
    const char *day;              /* likewise */
    const char *microseconds;     /* likewise */
    const char *wall_literal;     /* of 2025-03-01 06:00:00 */
    const char *zoned_literal;    /* likewise */
    const ClockFunction *clock;   /* ended by NULL names */
    const char *clock_arguments;  /* functions whose time is 'now' when they are given that or none; or NULL */
    bool clock_strings;           /* 'now' and 'today' are times when they are cast */
    bool as_postgres;             /* it has timestamptz and intervals, and an untyped time takes its column's type */
    const char *type_with_offset; /* whose values each keep an offset, and are truncated in that; or NULL */
    const char *partition;        /* of $1, whose type is $2, by the period $3; NULL where there are none by time */
    const char *date_partition;   /* of a date, by day */
    /* Where a table can refuse a query that has no condition on its partition column: how that error starts and ends.
     */
    const char *filter_demand;
    const char *filter_demand_end;
} TimeSpelling;

typedef struct {
    const char *to_integer;
    const char *to_float;
    const char *wide[KIND_COUNT]; /* an integer or a decimal, with room for a difference or a share of it */
    const char *exact_literal;    /* of 0.001 */
    const char *share; /* of the number $1, by the literal $2, which is the fraction $3 / $4; NULL for their product */
    const char *floor_divide; /* $1 by $2 */
    const char *remainder;    /* likewise; NULL for the % operator */
    const char *row_place;    /* NULL for row_number() */
    const char *same;
    const char *same_in_join;           /* of two columns of one plain type; NULL for `same` */
    const char *text[KIND_COUNT];       /* NULL for that of KIND_TEXT */
    const char *comparable[KIND_COUNT]; /* NULL for the value itself, or for `bytewise` of text, JSON and the rest */
    const char *bytewise;               /* of text: compares exactly, whatever its collation */
    bool types_show_collation;          /* so `bytewise` is needed only where they do */
    const char *canonical[KIND_COUNT];  /* one text for all equal values; NULL where its plain text is that */
    const char *row_field; /* of canonical text: never NULL, and shows where it ends; NULL for the common way */
    const char *row_id;    /* of the fields, end to end */
} ValueSpelling;

/* Statements and queries on the session. NULL where the engine has no such thing. */
typedef struct {
    const char *const *settings; /* run on connecting, ended by NULL; $1 is the tag */
    const char *facts;           /* one row: the database, the schema and, unless there is `zone`, the time zone */
    const char *plain_facts;     /* the same, as far as a plain query tells, for a driver that gives no row for that */
    const char *zone;            /* one row: a name and the time zone */
    const char *read_only;       /* for the rest of the session */
    const char *begin_read_only;
    const char *end_read_only;
    const char *begin_snapshot;
    const char *export_snapshot; /* gives a name, which import_snapshot takes as $1 */
    const char *import_snapshot;
    /* For a snapshot on an engine whose readers hold locks. */
    const char *wait_briefly;    /* for a lock, until the transaction ends */
    const char *hold;            /* selects the session's process; more columns may follow */
    const char *waiters;         /* a row for each session that waits for one of the processes $1 */
    const char *replaced_tables; /* how many of those that it has locked are not as the snapshot knows them */
    /* For an engine that is reached through poolers. */
    const char *process; /* selects the session's */
    const char *scrub;   /* undoes all that was set, and stays inside a transaction */
    /* For an engine that can limit what one statement is billed. */
    const char *billed_query; /* billed at the minimum, and never from a cache; $1 is as in `schemas` */
    const char *billing_limit_phrase;
    const Failure *failures; /* those that the common SQLSTATEs do not tell */
    bool has_savepoints;     /* and needs one, since an error spoils the transaction */
    bool embedded; /* the engine runs in this process, so a second connection gains nothing and no bill needs a tag */
} SessionSpelling;

typedef struct {
    /* A row for each column, with its name and type: of the query $1, or of the last one. Else the driver tells. */
    const char *describe;
    const char *describe_last;
    /* For where ODBC blurs types: one row of them, from `type_of` each column $1, by the query `types` of the list $1
     * and the query $2. `describe_table` is as `describe`, for the table that the string $1 names. Or NULL. */
    const char *type_of;
    const char *types;
    const char *describe_table;
    const char *missing; /* phrases, parted by |, in the error for a table that is not there */
    /* In these five, $1 is the database, with any region, and $2 its name as a string; $3 and $4 are the same for the
     * schema. */
    const char *schemas;
    const char *schemas_with;    /* those with the table $4, in any letter case; NULL for the standard's query */
    const char *schema_probe;    /* says `missing` where there is no such schema; NULL where `schemas` lists all */
    const char *schemas_holding; /* those with a table whose name is like $4; NULL where no one query tells */
    const char *tables;
    size_t table_name_column;
    const char *create_schema;    /* NULL where there are none to create */
    const char *create_schema_in; /* the same, in the location that the string $2 names; or NULL */
    const char *return_to_schema; /* where creating one makes it the current one; or NULL */
    const char *create_table;     /* $1 from the query $2 */
    const char *temporary_schema; /* needed where a real table could be found before a temporary one; or NULL */
    const char *claim;            /* takes the lock $1 for the session, beside any others that have it; or NULL */
    const char *release;
    const char *is_unclaimed;
    const char *demanded_column; /* on which the table that the string $2 names in the schema $1 demands a filter */
    /* For an engine whose schemas each lie in a location. */
    const char *location;         /* selects that of the schema $1 */
    const char *default_location; /* selects that of a statement that names no table */
    const char *usual_location;   /* where that tells none */
    const char *region;           /* the part of a name that means the catalog of the location $1 */
} CatalogSpelling;

/* How the engine tells what a statement reads. With no `plan`, each table that it names is taken whole. */
typedef struct {
    const char *plan;    /* goes before a statement, which is then not run; or NULL */
    const char *measure; /* likewise, but it is run; or NULL */
    bool (*read_plan)(Arena *arena, const Rows *rows, Scans *out);
    /* One row: the rows and, if it knows them, the bytes of the table $1. $2 is that name as a string, $3 its schema,
     * and $4 its own name as a string. NULL where the plan says enough. */
    const char *size;
} UsageSpelling;

typedef enum {
    FOLDS_LOWER,
    FOLDS_UPPER,
    FOLDS_NOTHING,
} Folding;

struct Spelling {
    Folding folding;        /* of names without quotes */
    bool ignores_case;      /* even in quotes */
    bool backslash_quotes;  /* a quote in a string is written \' and not '' */
    bool escape_prefix;     /* a string with a backslash is written E'...', which no setting can change */
    bool has_databases;     /* one session reaches several */
    const TypeNames *types; /* those that differ from the common ones, ended by NULL names; or NULL */
    TimeSpelling time;
    ValueSpelling value;
    SessionSpelling session;
    CatalogSpelling catalog;
    UsageSpelling usage;
};

extern const Dialect POSTGRES_DIALECT;
extern const Dialect SQLITE_DIALECT;
extern const Dialect DUCKDB_DIALECT;
extern const Dialect SNOWFLAKE_DIALECT;
extern const Dialect BIGQUERY_DIALECT;
extern const Dialect DATABRICKS_DIALECT;
extern const Dialect REDSHIFT_DIALECT;
extern const Dialect STANDARD_DIALECT;

/* The SQLite driver's own: a time in UTC, in the one spelling that sorts, or NULL for what is no time. */
#define SQLITE_TIME_FUNCTION "batchproof_time"
#define SQLITE_CHECKSUM_FUNCTION "batchproof_checksum"

/* Patterns that several dialects share. */
#define STARTS_AS_DATE "^ *[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}"
#define ENDS_IN_OFFSET ":[0-9.]+ *([Zz]|UTC|[-+][0-9:]+) *$"
#define IN_CALENDAR "($1) between -62135596800 and 253402300799"
#define WITHOUT_LAST_ZEROS(text) "case when " text " like '%.%' then rtrim(rtrim(" text ", '0'), '.') else " text " end"

/* A pattern with its operands in place. */
const char *spell_with(Arena *arena, const char *pattern, const char *const operands[SPELL_OPERANDS]);
#define spell(arena, pattern, ...) spell_with(arena, pattern, (const char *const[SPELL_OPERANDS]){__VA_ARGS__})

/* By the name that a driver gives its engine; or NULL. */
const Dialect *dialect_of_vendor(const char *name);
/* The row that describes a type, or NULL. */
const TypeNames *dialect_type(const Dialect *dialect, const char *type);
/* The name as the catalog holds it. */
const char *dialect_fold(Sql sql, NamePart part);

#endif
