#include "checks/debug/load_times.h"

static SourceTime *entry_of(Arena *arena, SourceTimes *times, const Node *source)
{
    for (size_t i = 0; i < times->count; i++) {
        if (times->items[i].source == source) {
            return &times->items[i];
        }
    }
    LIST_PUSH(arena, times, (SourceTime){.source = source});
    return &times->items[times->count - 1];
}

void source_times_add(Arena *arena, ModelReader *reader, const Node *model, NamedColumns named, SourceTimes *times)
{
    Sql sql = {arena, reader_options(reader)->project->target.dialect};
    Ancestors above = model_ancestors(reader, model, NULL);
    for (size_t i = 0; i < above.count; i++) {
        const Node *node = above.items[i].node;
        if (!node || node->kind != NODE_SOURCE) {
            continue;
        }
        SourceTime *entry = entry_of(arena, times, node);
        entry->driving |= above.items[i].driving;
        if (!entry->time.written) {
            entry->time = load_time_choose(sql, named, node, &node->relation, reader_real_columns(reader, node),
                                           above.items[i].stamp_column);
        }
    }
}

static bool try_source(Arena *arena, Db *db, SourceTime *entry, Error *err)
{
    Sql sql = db_sql(db, arena);
    Relation found;
    Columns columns;
    if (!db_find(db, arena, &entry->source->relation, &found, err)) {
        return false;
    }
    if (!found.identifier.text) {
        return error_set(err, ERROR_INPUT, "there is no table %s", relation_label(arena, &entry->source->relation));
    }
    const char *table = sql_relation(sql, &found);
    if (!db_columns(db, arena, table, &columns, err)) {
        return false;
    }
    const char *time = entry->time.written;
    return !time || columns_find(columns, time) ||
           db_columns(db, arena, arena_printf(arena, "(select %s\n as bp_time from %s)", time, table), &columns, err) ||
           error_wrap(err, "cannot read its load time, %s", time);
}

bool source_times_try(Arena *arena, Db *db, SourceTimes times, Error *err)
{
    for (size_t i = 0; i < times.count; i++) {
        if (try_source(arena, db, &times.items[i], err)) {
            continue;
        }
        if (!error_is_refusal(err)) {
            return false;
        }
        times.items[i].fault = arena_strdup(arena, err->message);
    }
    return true;
}
