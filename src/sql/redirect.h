/* Puts other tables or subqueries in the place of the relations that SQL names. Strings and comments stay as they are,
 * and so does the number of each line. With raw.events replaced by (select 1), known as events:
 *
 *   select raw.events.id from raw.events     ->  select events.id from (select 1) as events
 *   select e.id from raw.events e            ->  select e.id from (select 1) e */
#ifndef SQL_REDIRECT_H
#define SQL_REDIRECT_H

#include "base/error.h"
#include "sql/hidden.h"
#include "sql/relation.h"

typedef struct {
    const char *sql;   /* a relation or a query in parentheses; NULL leaves the name alone */
    const char *alias; /* as SQL */
    Strings shown;     /* as SQL: the hidden columns that `sql` selects, and that each `*` over it has to leave out */
    Strings columns;   /* as SQL: its others, where the lexicon has no star_without */
} Replacement;

/* A name of at least two parts: one of a single part could as well be a CTE or a column. */
typedef struct {
    Relation relation;
    bool is_table; /* else it may be a column's qualifier, as raw.events is in raw.events.id */
    bool has_alias;
    size_t offset;      /* in the SQL */
    HiddenNames hidden; /* that its SELECT names, and that the table may have */
} NameUse;

typedef bool (*Redirector)(void *context, Arena *arena, const NameUse *use, Replacement *out, Error *err);

MUST_CHECK bool sql_redirect(Arena *arena, const Lexicon *lexicon, const char *sql, Redirector redirector,
                             void *context, const char **out, Error *err);
/* The same SQL without comments, on one line but for line breaks in strings. */
const char *sql_one_line(Arena *arena, const Lexicon *lexicon, const char *sql);

#endif
