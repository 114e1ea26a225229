#include "replay/scratch/scratch.h"

#include "adapters/meter.h"
#include "adapters/places.h"
#include "adapters/spelling.h"
#include "adapters/tables.h"
#include "replay/scratch/mark.h"

#include <pthread.h>

typedef struct {
    Relation relation;
    bool dropped;
    bool kept;
} Table;

struct Scratch {
    Db *db;
    Mark mark;
    Described *described;
    Strings *listing; /* or NULL */
    Arena *listing_arena;
    bool counts_only;
    bool only_reads;
    bool marked; /* else its tables are temporary, and go with the process */
    bool closed;
    pthread_mutex_t lock; /* over what follows */
    Arena memory;
    LIST(Table) tables; /* every name given out */
};

static void release(void *argument)
{
    Scratch *scratch = argument;
    pthread_mutex_destroy(&scratch->lock);
    arena_release(&scratch->memory);
}

static bool create_schema(Arena *arena, Db *db, Mark *mark, bool named, const char *location, Error *err)
{
    const CatalogSpelling *catalog = &db_dialect(db)->spelling->catalog;
    const char *name = sql_relation(db_sql(db, arena), &mark->schema);
    const char *create = location
                             ? spell(arena, catalog->create_schema_in, name, sql_string(db_sql(db, arena), location))
                             : spell(arena, catalog->create_schema, name);
    mark->owns_schema = db_execute(db, create, err);
    if (mark->owns_schema) {
        const char *back = catalog->return_to_schema;
        Relation first = {.database = {db_database(db), true}, .schema = {db_schema(db), true}};
        return !back || !db_schema(db) ||
               db_execute(db, spell(arena, back, sql_relation(db_sql(db, arena), &first)), err);
    }
    if (err->kind != ERROR_SQL) {
        mark->owns_schema = !named; /* It may have been created all the same. */
        return false;
    }
    /* Another replay may have created it just now. */
    bool exists = false;
    Error ignored;
    if (named && db_has_schema(db, arena, &mark->schema, &exists, &ignored) && exists) {
        return true;
    }
    error_wrap(err, "cannot create the scratch schema %s", name);
    return error_hint(err, "Name a schema%s%s in which you may create tables with --scratch-schema.",
                      location ? " in " : "", location ? location : "");
}

/* No statement can read in one location and write in another. */
static bool check_location(Arena *arena, Db *db, const Relation *schema, const char *of_data, Error *err)
{
    const char *location = NULL;
    if (of_data && !db_schema_location(db, arena, schema, &location, err)) {
        return false;
    }
    if (location && !text_equal_folded(location, of_data)) {
        error_set(err, ERROR_INPUT, "the scratch schema %s lies in %s, and the data in %s",
                  sql_relation(db_sql(db, arena), schema), location, of_data);
        return error_hint(err, "Give --scratch-schema a schema in %s, or leave it out.", of_data);
    }
    return true;
}

static bool choose_schema(Arena *arena, Scratch *scratch, const ScratchOptions *options, Error *err)
{
    Db *db = scratch->db;
    Relation *schema = &scratch->mark.schema;
    bool exists = false;
    if (!mark_parse_schema(arena, db, options->schema, schema, err) ||
        (options->schema && !db_has_schema(db, arena, schema, &exists, err))) {
        return false;
    }
    if (!db_dialect(db)->spelling->catalog.create_schema) {
        /* SQLite: the user's file is written only for tables that are to stay in it. */
        scratch->marked = options->keep && !scratch->listing;
        schema->schema = !options->keep ? (NamePart){.text = "temp"}
                         : exists       ? schema->schema
                                        : (NamePart){.text = "main"};
        return true;
    }
    if (!options->schema) {
        schema->schema.text = arena_printf(arena, SCRATCH_PREFIX "%s", scratch->mark.id);
    }
    if (scratch->listing) {
        return true;
    }
    Strings locations;
    if (!db_data_locations(db, arena, options->inputs, 1, &locations, err)) {
        return false;
    }
    const char *location = locations.count ? locations.items[0] : NULL;
    bool ok = exists ? check_location(arena, db, schema, location, err)
                     : create_schema(arena, db, &scratch->mark, options->schema != NULL, location, err);
    scratch->marked = ok || scratch->mark.owns_schema;
    return ok;
}

static bool write_mark(Arena *arena, Scratch *scratch, Error *err)
{
    if (!scratch->marked || mark_write(arena, scratch->db, &scratch->mark, err)) {
        return true;
    }
    if (err->kind != ERROR_SQL) {
        return false;
    }
    error_wrap(err, "cannot create a scratch table in %s",
               sql_relation(db_sql(scratch->db, arena), &scratch->mark.schema));
    return error_hint(err, "Name a schema in which you may create tables with --scratch-schema.");
}

bool scratch_open(Arena *arena, Db *db, const ScratchOptions *options, Scratch **out, Error *err)
{
    Scratch *scratch = ARENA_NEW(arena, Scratch);
    *scratch = (Scratch){.db = db,
                         .described = described_new(arena),
                         .listing = options->listing,
                         .listing_arena = arena,
                         .counts_only = options->counts_only,
                         .only_reads = options->only_reads};
    pthread_mutex_init(&scratch->lock, NULL);
    arena_defer(arena, release, scratch);
    scratch->mark = mark_new(arena);
    if (options->only_reads || (choose_schema(arena, scratch, options, err) && write_mark(arena, scratch, err))) {
        *out = scratch;
        return true;
    }
    Error later;
    if (!scratch_close(scratch, &later)) {
        error_hint(err, "%s", later.hint);
    }
    return false;
}

bool scratch_is_listing(const Scratch *scratch)
{
    return scratch->listing != NULL;
}

bool scratch_only_reads(const Scratch *scratch)
{
    return scratch->only_reads;
}

Described *scratch_described(const Scratch *scratch)
{
    return scratch->described;
}

/* A plan that is listed has one connection, and so one thread. */
bool scratch_run(Scratch *scratch, Db *db, const char *statement, Error *err)
{
    if (scratch->listing) {
        LIST_PUSH(scratch->listing_arena, scratch->listing,
                  scratch->counts_only ? "" : arena_strdup(scratch->listing_arena, statement));
    }
    return scratch->listing || db_execute(db, statement, err);
}

Relation scratch_name(Scratch *scratch, const char *label)
{
    pthread_mutex_lock(&scratch->lock);
    Relation relation = mark_table(&scratch->memory, &scratch->mark, scratch->tables.count + 1, label);
    LIST_PUSH(&scratch->memory, &scratch->tables, (Table){.relation = relation, .dropped = true});
    pthread_mutex_unlock(&scratch->lock);
    return relation;
}

typedef enum {
    NOW_PRESENT,
    NOW_DROPPED,
    NOW_KEPT,
} Change;

/* Refuses a name that this scratch did not give out. */
static bool note(Scratch *scratch, const Relation *relation, Change change, Error *err)
{
    bool found = false;
    pthread_mutex_lock(&scratch->lock);
    for (size_t i = scratch->tables.count; !found && i-- > 0;) {
        Table *table = &scratch->tables.items[i];
        found = relation_matches(relation, &table->relation) && relation->schema.text;
        if (found) {
            table->kept = change == NOW_KEPT || (table->kept && change == NOW_PRESENT);
            bool dropped = change == NOW_DROPPED || (table->dropped && change == NOW_KEPT);
            db_count_tables(scratch->db, table->dropped - dropped);
            table->dropped = dropped;
        }
    }
    pthread_mutex_unlock(&scratch->lock);
    return found || error_set(err, ERROR_INPUT, "%s is not a scratch table of this replay", relation->identifier.text);
}

bool scratch_create(Scratch *scratch, Db *db, const Relation *table, const char *query, Error *err)
{
    return scratch_create_laid_out(scratch, db, table, "", query, err);
}

bool scratch_create_laid_out(Scratch *scratch, Db *db, const Relation *table, const char *layout, const char *query,
                             Error *err)
{
    if (scratch->listing) {
        Arena arena = {0};
        Sql sql = db_sql(db, &arena);
        bool ok = scratch_run(scratch, db,
                              spell(&arena, sql.dialect->spelling->catalog.create_table,
                                    arena_printf(&arena, "%s%s", sql_relation(sql, table), layout),
                                    arena_printf(&arena, "\n%s", text_trim(&arena, query))),
                              err);
        arena_release(&arena);
        return ok;
    }
    /* Noted first: a statement that is reported as cancelled may yet have committed. */
    return note(scratch, table, NOW_PRESENT, err) && db_create_table(db, table, layout, query, err);
}

bool scratch_execute(Scratch *scratch, Db *db, const char *statement, bool *skipped, Error *err)
{
    if (scratch->listing) {
        return scratch_run(scratch, db, statement, err);
    }
    Arena arena = {0};
    bool ok =
        db_execute_confined(db, statement, arena_printf(&arena, SCRATCH_PREFIX "%s_", scratch->mark.id), skipped, err);
    arena_release(&arena);
    return ok;
}

const char *scratch_drop_temporary(Sql sql, const char *object, NamePart name)
{
    Relation temporary = {.schema.text = sql.dialect->spelling->catalog.temporary_schema, .identifier = name};
    return arena_printf(sql.arena, "drop %s if exists %s", object, sql_relation(sql, &temporary));
}

bool scratch_drop(Scratch *scratch, Db *db, const Relation *table, Error *err)
{
    if (scratch->listing) {
        Sql sql = db_sql(db, scratch->listing_arena);
        strings_addf(sql.arena, scratch->listing, "drop table %s", sql_relation(sql, table));
        return true;
    }
    return note(scratch, table, NOW_PRESENT, err) && mark_drop_table(db, table, err) &&
           note(scratch, table, NOW_DROPPED, err);
}

bool scratch_keep(Scratch *scratch, const Relation *table, Error *err)
{
    if (!scratch->marked) {
        return error_set(err, ERROR_INPUT, "%s is temporary and cannot be kept", table->identifier.text);
    }
    return note(scratch, table, NOW_KEPT, err);
}

/* Drops what it can, and reports the first failure. */
static bool sweep(Scratch *scratch, Db *db, Error *err)
{
    Arena *arena = &scratch->memory;
    bool ok = true;
    bool keeps = false;
    Error later;
    db_begin_cleanup(db);
    for (size_t i = 0; i < scratch->tables.count && (ok || err->kind == ERROR_SQL); i++) {
        Table *table = &scratch->tables.items[i];
        keeps |= table->kept && !table->dropped;
        if (!table->dropped && !table->kept) {
            table->dropped = mark_drop_table(db, &table->relation, ok ? err : &later);
            ok &= table->dropped;
        }
    }
    if (scratch->marked) {
        const Mark *mark = &scratch->mark;
        ok = ok && (keeps ? mark_as_kept(arena, db, mark, err) : mark_remove(arena, db, mark, err));
        ok = mark_release(arena, db, mark, ok ? err : &later) && ok;
    }
    db_end_cleanup(db);
    return ok;
}

bool scratch_close(Scratch *scratch, Error *err)
{
    if (scratch->closed) {
        return true;
    }
    scratch->closed = true;
    if (scratch->marked) {
        db_set_entry(scratch->db, (DbEntry){0});
    }
    Arena arena = {0};
    Error again;
    bool ok = sweep(scratch, scratch->db, err) || sweep(scratch, scratch->db, &again);
    if (!ok) {
        error_wrap(err, "tables named " SCRATCH_PREFIX "%s_* are left in %s", scratch->mark.id,
                   sql_relation(db_sql(scratch->db, &arena), &scratch->mark.schema));
        err->hint[0] = '\0';
        error_hint(err, "Remove what is left of the scratch tables with `batchproof clean`.");
    }
    arena_release(&arena);
    return ok;
}

bool scratch_drop_kept(Scratch *scratch, Db *db, Error *err)
{
    bool ok = true;
    bool any = false;
    db_begin_cleanup(db);
    for (size_t i = 0; ok && i < scratch->tables.count; i++) {
        Table *table = &scratch->tables.items[i];
        if (table->kept && !table->dropped) {
            any = true;
            ok = table->dropped = mark_drop_table(db, &table->relation, err);
        }
    }
    ok = ok && (!any || mark_remove(&scratch->memory, db, &scratch->mark, err));
    db_end_cleanup(db);
    return ok || error_hint(err, "Remove the kept tables with `batchproof clean --kept`.");
}
