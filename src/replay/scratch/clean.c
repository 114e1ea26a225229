#include "replay/scratch/clean.h"

#include "adapters/places.h"
#include "adapters/tables.h"

static bool list_tables(Arena *arena, Db *db, Leftover *leftover, Error *err)
{
    const Mark *mark = &leftover->mark;
    const char *marker = mark_marker(arena, mark).identifier.text;
    Strings names;
    if (!db_list_tables(db, arena, &mark->schema, &names, err)) {
        return false;
    }
    for (size_t i = 0; i < names.count; i++) {
        if (text_equal(mark_id_in(arena, names.items[i]), mark->id) && !text_equal_folded(names.items[i], marker)) {
            Relation table = mark->schema;
            table.identifier.text = text_lower(arena, names.items[i]);
            LIST_PUSH(arena, &leftover->tables, table);
        }
    }
    return true;
}

static bool examine(Arena *arena, Db *db, Leftover *leftover, Error *err)
{
    Mark *mark = &leftover->mark;
    bool live = false;
    /* Read twice: the replay may have kept its tables and ended in between. */
    if (mark_read(arena, db, mark, err) && mark_is_live(arena, db, mark, &live, err) &&
        (live || mark_read(arena, db, mark, err))) {
        leftover->state = mark->kept ? LEFTOVER_KEPT : live ? LEFTOVER_LIVE : LEFTOVER_DEAD;
        return list_tables(arena, db, leftover, err);
    }
    leftover->state = LEFTOVER_UNREADABLE;
    leftover->reason = arena_strdup(arena, err->message);
    return err->kind == ERROR_SQL;
}

static bool find_in(Arena *arena, Db *db, const Relation *schema, Leftovers *out, Error *err)
{
    Strings names;
    if (!db_list_tables(db, arena, schema, &names, err)) {
        return false;
    }
    for (size_t i = 0; i < names.count; i++) {
        Leftover leftover = {.mark = {.schema = *schema, .id = mark_id_in(arena, names.items[i])}};
        if (leftover.mark.id && text_equal_folded(names.items[i], mark_marker(arena, &leftover.mark).identifier.text)) {
            if (!examine(arena, db, &leftover, err)) {
                return false;
            }
            LIST_PUSH(arena, out, leftover);
        }
    }
    return true;
}

static bool find_in_location(Arena *arena, Db *db, Relation place, const char *location, Leftovers *out, Error *err)
{
    Strings schemas;
    if (!db_list_schemas(db, arena, place.database, location, SCRATCH_PREFIX, &schemas, err)) {
        return false;
    }
    for (size_t i = 0; i < schemas.count; i++) {
        place.schema = (NamePart){.text = schemas.items[i], .quoted = true};
        if (!find_in(arena, db, &place, out, err)) {
            return false;
        }
    }
    return true;
}

bool leftovers_find(Arena *arena, Db *db, const char *schema, Relations data, Leftovers *out, Strings *locations,
                    Error *err)
{
    Relation place;
    *locations = (Strings){0};
    *out = (Leftovers){0};
    if (!mark_parse_schema(arena, db, schema, &place, err)) {
        return false;
    }
    if (schema) {
        bool exists = false;
        return db_has_schema(db, arena, &place, &exists, err) &&
               (exists ? find_in(arena, db, &place, out, err)
                       : error_set(err, ERROR_INPUT, "there is no schema %s in %s", schema, db_label(db)));
    }
    const char *location = NULL;
    if (!db_data_locations(db, arena, data, SIZE_MAX, locations, err) ||
        !db_default_location(db, arena, &location, err)) {
        return false;
    }
    if (location && !strings_contain_folded(*locations, location)) {
        LIST_PUSH(arena, locations, location);
    }
    bool ok = locations->count || find_in_location(arena, db, place, NULL, out, err);
    for (size_t i = 0; ok && i < locations->count; i++) {
        ok = find_in_location(arena, db, place, locations->items[i], out, err);
    }
    return ok;
}

bool leftover_remove(Arena *arena, Db *db, const Leftover *leftover, Error *err)
{
    for (size_t i = 0; i < leftover->tables.count; i++) {
        if (!mark_drop_table(db, &leftover->tables.items[i], err)) {
            return false;
        }
    }
    return mark_remove(arena, db, &leftover->mark, err);
}
