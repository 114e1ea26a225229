/* Columns that a table has and `*` leaves out, such as _TABLE_SUFFIX or rowid. A subquery in the table's place has to
 * select them, and then each `*` over it has to leave them out by name. */
#ifndef SQL_HIDDEN_H
#define SQL_HIDDEN_H

#include "sql/token.h"

typedef struct {
    const char *name;    /* as the lexicon has it */
    bool may_be_another; /* it is unqualified, and so could mean another table's column or an alias */
} HiddenName;
typedef LIST(HiddenName) HiddenNames;

/* From the token `start`, which is its qualifier if it has one, to the token `at`. */
typedef struct {
    size_t start;
    size_t at;
    const char *table; /* as SQL: the one table that it stands for; NULL where there are several */
} Star;
typedef LIST(Star) Stars;

/* What one SELECT asks of one table after its FROM. */
typedef struct {
    size_t at; /* the first token of the table's name */
    HiddenNames names;
    Stars stars;
    bool reads_whole_rows; /* as in to_json(t) or hash(*), where no column can be left out */
} HiddenUse;
typedef LIST(HiddenUse) HiddenUses;

/* The name as the lexicon has it, or NULL where it is none of its hidden columns. */
const char *hidden_name(Arena *arena, const Lexicon *lexicon, const char *name);
/* Those that the SQL names, each once. */
Strings hidden_names_in(Arena *arena, const Lexicon *lexicon, const char *sql);
/* In any statements, whose code `tokens` are. Only tables with a schema count, and only those that are asked for any.
 */
HiddenUses hidden_uses(Arena *arena, const Lexicon *lexicon, Tokens tokens);

#endif
