/* Which of a source's hidden columns a model sees through the subquery in its place: see sql/hidden.h. */
#ifndef REPLAY_SHOWN_COLUMNS_H
#define REPLAY_SHOWN_COLUMNS_H

#include "replay/graph.h"
#include "sql/redirect.h"

/* Those of `named` that mean the source's, in a SELECT of `reader`. */
MUST_CHECK bool shown_columns_wanted(Sql sql, Db *db, const Vertex *reader, const Source *source, HiddenNames named,
                                     Strings *out, Error *err);
/* Reveals them in `source`, which is the caller's own copy. False where all were revealed already. */
bool shown_columns_add(Sql sql, Source *source, Strings wanted);
/* Narrows a replacement, which has all of the source's columns, to the ordinary ones and those. */
void shown_columns_keep(Sql sql, const Source *source, Strings wanted, Replacement *replacement);

/* One of `named` that a subquery of these columns lacks, where the engine gives NULL for it, as SQLite does; or NULL.
 * The others refuse it by themselves. */
const char *shown_columns_read_as_null(Db *db, HiddenNames named, Columns columns);
/* For where a query or a copy has to stand in for the vertex's table. Returns false. */
bool shown_columns_refuse_copy(const Vertex *vertex, const char *name, Error *err);
/* For a column that a model names beyond dbt's filter on a batch's input. Returns false. */
bool shown_columns_hint_filtered(const char *name, Error *err);
/* Hints at the cause where the engine's error is about a hidden column that `rendered` names. Its filtered inputs stand
 * in `filtered_schema`. */
bool shown_columns_explain(Sql sql, const char *rendered, const char *filtered_schema, Error *err);

#endif
