/* Runs the SQL of hooks, sql_header and run_query, which can be anything. Reads, session settings, temporary objects
 * and writes to the scratch copy of `this` run. Any other write is skipped, and noted in the model's log. */
#ifndef REPLAY_HOOKS_H
#define REPLAY_HOOKS_H

#include "replay/moment.h"
#include "sql/statement.h"

typedef enum {
    HOOKS_BEFORE_BEGIN,
    HOOKS_BEFORE_MODEL, /* these two are inside the model's transaction */
    HOOKS_AFTER_MODEL,
    HOOKS_AFTER_COMMIT,
} HookPlace;

/* The Jinja of the hooks that dbt runs at this place. */
Strings hooks_at(Arena *arena, const ModelConfig *config, HookPlace place);
/* `script` has real names. *out is the last statement's result, in `arena`. */
MUST_CHECK bool hooks_run_script(Moment *moment, Arena *arena, const char *script, Rows *out, Error *err);
/* The statements of a script that may change the rows of the model's own table. */
Statements hooks_changing_table(Sql sql, const Vertex *model, const char *script);
/* The hooks of a view above a model are never run. Gives the log in which all their writes are skipped. */
ModelLog hooks_survey(Replay *replay, const Vertex *view, Instant now);

#endif
