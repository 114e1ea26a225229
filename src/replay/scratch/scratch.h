/* The only place that batchproof writes to: tables that it created, marked and named uniquely. */
#ifndef REPLAY_SCRATCH_SCRATCH_H
#define REPLAY_SCRATCH_SCRATCH_H

#include "adapters/db.h"
#include "replay/scratch/described.h"

typedef struct Scratch Scratch;

typedef struct {
    const char *schema; /* --scratch-schema, which may exist already; NULL for a new one with a unique name */
    bool keep;          /* some tables will be kept, so they cannot be temporary */
    Strings *listing;   /* --dry-run: each write is added to this, and none is run; else NULL */
    bool counts_only;   /* each is then an empty string */
    bool only_reads;    /* there is no scratch space, and no table may be asked for */
    Relations inputs;   /* tables that will be read, beside which it has to lie */
} ScratchOptions;

MUST_CHECK bool scratch_open(Arena *arena, Db *db, const ScratchOptions *options, Scratch **out, Error *err);
bool scratch_is_listing(const Scratch *scratch);
bool scratch_only_reads(const Scratch *scratch);
Described *scratch_described(const Scratch *scratch);
/* A name for scratch_create that ends in `label` and that nothing else has.
 * Threads may share the scratch, here and below; `db` is
 * the caller's own connection. */
Relation scratch_name(Scratch *scratch, const char *label);
/* Creates the table from a query, which may be a user's: one that would write anything else is refused. An ERROR_SQL
 * has its position within `query`. */
MUST_CHECK bool scratch_create(Scratch *scratch, Db *db, const Relation *table, const char *query, Error *err);
/* The same with partitions or clustering, in the engine's words. */
MUST_CHECK bool scratch_create_laid_out(Scratch *scratch, Db *db, const Relation *table, const char *layout,
                                        const char *query, Error *err);
/* Runs a statement of batchproof's own on scratch tables, or a setting. */
MUST_CHECK bool scratch_run(Scratch *scratch, Db *db, const char *statement, Error *err);
/* Runs a hook's statement whose target is a scratch table or a temporary one. Where it turns out to write elsewhere
 * too, through a function or a sequence, it has no effect and *skipped is set. */
MUST_CHECK bool scratch_execute(Scratch *scratch, Db *db, const char *statement, bool *skipped, Error *err);
/* The statement that drops a hook's temporary table or view if it is still there, and never a real one of the same
 * name. */
const char *scratch_drop_temporary(Sql sql, const char *object, NamePart name);
MUST_CHECK bool scratch_drop(Scratch *scratch, Db *db, const Relation *table, Error *err);
/* Spares a table from scratch_close, and from `clean` unless that is asked for kept tables. */
MUST_CHECK bool scratch_keep(Scratch *scratch, const Relation *table, Error *err);
/* Drops all the rest, also after a signal. The error names what is left. */
MUST_CHECK bool scratch_close(Scratch *scratch, Error *err);
/* After that, drops the kept tables too. `db` is any connection to the same database. */
MUST_CHECK bool scratch_drop_kept(Scratch *scratch, Db *db, Error *err);

#endif
