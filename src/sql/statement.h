/* What each statement of a script would do, as far as its words tell. Whatever is in doubt is STATEMENT_OTHER. A read
 * can still write through a function, so it belongs in a read-only transaction. */
#ifndef SQL_STATEMENT_H
#define SQL_STATEMENT_H

#include "sql/relation.h"

typedef enum {
    STATEMENT_OTHER,
    STATEMENT_READ,
    STATEMENT_TRANSACTION, /* begin, commit and their kin */
    STATEMENT_SETTING,     /* lasts as long as the session */
    STATEMENT_TEMPORARY,   /* creates `target` for the session */
    STATEMENT_CHANGE,      /* changes the rows or columns of `target` and of nothing else */
    STATEMENT_DROP,        /* of `target` alone */
    STATEMENT_UPKEEP,      /* indexes, analyzes or vacuums `target`, which changes no row */
} StatementKind;

typedef struct {
    StatementKind kind;
    const char *text; /* without its semicolon */
    Relation target;
    const char *object; /* of STATEMENT_TEMPORARY: table, view or function */
} Statement;
typedef LIST(Statement) Statements;

/* Leaves out those that hold only comments. */
Statements sql_statements(Arena *arena, const Lexicon *lexicon, const char *script);
/* The script up to its semicolon, if any. Fails where more than comments follow. */
MUST_CHECK bool sql_single(Arena *arena, const Lexicon *lexicon, const char *script, const char **out);

#endif
