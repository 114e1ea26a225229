/* What a dialect is made of, for adapters/ and the scratch space. Each dialect is one table of patterns, in which $1
 * and $2 stand for the operands. A pattern that is NULL leaves its operand as it is, unless it says otherwise. */
#ifndef ADAPTERS_SPELLING_H
#define ADAPTERS_SPELLING_H

#include "adapters/dialect.h"

enum {
    KIND_COUNT = KIND_OTHER + 1
};

typedef enum {
    CLOCK_KEYWORD,  /* with or without parentheses, in which a precision may stand */
    CLOCK_FUNCTION, /* only with parentheses: the bare word is a column */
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
} TypeNames;

/* Every time is first made a wall time: a timestamp without a zone, in UTC. */
typedef struct {
    const char *wall[KIND_COUNT]; /* NULL for what is no time; that of KIND_INTEGER serves every number */
    const char *epoch;            /* of a wall time */
    const char *day;              /* likewise */
    const char *wall_literal;     /* of 2025-03-01 06:00:00 */
    const char *zoned_literal;    /* likewise */
    const ClockFunction *clock;   /* ended by NULL names */
    const char *clock_arguments;  /* functions whose time is 'now' when they are given that or none; or NULL */
    bool clock_strings;           /* 'now' and 'today' are times when they are cast */
} TimeSpelling;

typedef struct {
    const char *to_integer;
    const char *to_float;
    const char *floor_divide; /* $1 by $2 */
    const char *same;
    const char *text[KIND_COUNT];       /* NULL for that of KIND_TEXT */
    const char *comparable[KIND_COUNT]; /* equal only for equal values */
    const char *canonical[KIND_COUNT];  /* one text for all equal values; NULL where a cast of the comparable is that */
    const char *row_field;              /* of canonical text: never NULL, and shows where it ends */
    const char *row_id;                 /* of the fields, end to end */
} ValueSpelling;

/* Statements and queries on the session. NULL where the engine has no such thing. */
typedef struct {
    const char *const *settings; /* run on connecting, ended by NULL; $1 is the tag, as a string */
    const char *facts;           /* one row: the database, the schema and the time zone */
    const char *read_only;       /* for the rest of the session */
    const char *begin_read_only;
    const char *end_read_only;
    const char *begin_snapshot;
    const char *export_snapshot; /* gives a name, which import_snapshot takes as $1 */
    const char *import_snapshot;
    bool has_savepoints; /* and needs one, since an error spoils the transaction */
    const char *drop_temporaries;
    bool embedded; /* the engine runs in this process, so a second connection gains nothing and no bill needs a tag */
} SessionSpelling;

typedef struct {
    const char *describe; /* of the query $1: a row for each column, with its name and type; NULL asks the driver */
    const char *missing;  /* phrases, parted by |, in the error for a table that is not there */
    const char *schemas;  /* their names; $1 is the database and a dot, or nothing */
    const char *schemas_holding; /* those with a table whose name is like $2; NULL where no one query tells */
    const char *tables;          /* in the schema $1, or by that name as the string $2, in the database $3 */
    size_t table_name_column;
    const char *create_schema; /* NULL where there are none to create */
    const char *create_table;  /* $1 from the query $2 */
    const char *analyze;       /* NULL where there is no need */
    const char *claim;         /* takes the lock $1 for the session, and tells whether it could; or NULL */
    const char *release;
} CatalogSpelling;

typedef enum {
    FOLDS_LOWER,
    FOLDS_UPPER,
    FOLDS_NOTHING,
} Folding;

struct Spelling {
    Folding folding;        /* of names without quotes */
    bool ignores_case;      /* even in quotes */
    bool backslash_quotes;  /* a quote in a string is written \' and not '' */
    bool backslash_names;   /* likewise in a name */
    bool escape_prefix;     /* a string with a backslash is written E'...', which no setting can change */
    bool has_databases;     /* one session reaches several */
    const TypeNames *types; /* those that differ from the common ones, ended by NULL names; or NULL */
    TimeSpelling time;
    ValueSpelling value;
    SessionSpelling session;
    CatalogSpelling catalog;
};

extern const Dialect POSTGRES_DIALECT;
extern const Dialect SQLITE_DIALECT;

/* A pattern with its operands in place. */
const char *spell_with(Arena *arena, const char *pattern, const char *const operands[3]);
#define spell(arena, pattern, ...) spell_with(arena, pattern, (const char *const[3]){__VA_ARGS__})

ColumnKind dialect_kind(const Dialect *dialect, const char *type);
/* The name as the catalog holds it. */
const char *dialect_fold(Sql sql, NamePart part);

#endif
