#include "checks/diagnose/deletions.h"

#include "adapters/hash.h"
#include "checks/diagnose/entity_key.h"

/* The rows that had arrived by the last run, with bp_live. */
static const char *with_liveness(Lab *lab, const Source *source)
{
    TimeColumn gone = source->snapshot ? source->snapshot->valid_to : source->removed;
    const char *arrived = "1 = 1";
    if (source->loaded.sql) {
        arrived = lab_text(lab, "%s is null or %s", source->loaded.sql,
                           sql_time_compare(lab->sql, source->loaded.sql, source->loaded.kind, "<=", lab->last_run));
    }
    return lab_text(lab, "(select t.*, case when %s then 0 else 1 end as bp_live from %s as t where %s)",
                    sql_time_compare(lab->sql, gone.sql, gone.kind, "<=", lab->last_run),
                    sql_whole_table(lab->sql, source->table, source->columns), arrived);
}

/* SQL for whether a row, or a version of it, is there at the last run. NULL where nothing tells. */
static const char *lives_on(Lab *lab, const Source *source, const char *rows)
{
    if (source->snapshot) {
        return lab_text(lab, "max(bp_live) over (partition by %s)", source->snapshot->key);
    }
    Expressions values = sql_column_values(lab->sql, source->columns);
    ColumnIndexes stamps = {0};
    for (size_t i = 0; i < source->columns.count; i++) {
        const char *name = sql_name(lab->sql, source->columns.items[i].name);
        if (text_equal(name, source->removed.sql) || text_equal(name, source->loaded.sql)) {
            LIST_PUSH(lab->arena, &stamps, i);
        }
    }
    bool has_any_key = false;
    ColumnIndexes key = entity_key(lab, rows, values, stamps, &has_any_key);
    Strings terms = {0};
    for (size_t i = 0; i < key.count; i++) {
        const Expression *value = &values.items[key.items[i]];
        LIST_PUSH(lab->arena, &terms, sql_partition_term(lab->sql, value->sql, &value->column));
    }
    if (terms.count) {
        return lab_text(lab, "max(bp_live) over (partition by %s)", strings_join(lab->arena, terms, ", "));
    }
    return has_any_key ? "bp_live" : NULL;
}

/* A query for the source without its deleted rows; NULL where it has none. */
static const char *without_deleted(Lab *lab, const Source *source)
{
    const char *rows = with_liveness(lab, source);
    const char *alive = lives_on(lab, source, rows);
    const char *judged = alive ? lab_text(lab, "(select t.*, %s as bp_lives_on from %s as t)", alive, rows) : NULL;
    if (!judged ||
        !lab_query(lab, lab_text(lab, "select 1 from %s as t where bp_lives_on = 0 limit 1", judged)).count) {
        return NULL;
    }
    Strings names = {0};
    for (size_t i = 0; i < source->columns.count; i++) {
        LIST_PUSH(lab->arena, &names, sql_name(lab->sql, source->columns.items[i].name));
    }
    return lab_text(lab, "(select %s from %s as t where bp_lives_on = 1)", strings_join(lab->arena, names, ", "),
                    judged);
}

bool deletions_known_at_once(Lab *lab, Variant *variant)
{
    Inputs inputs = variant->version->inputs;
    bool any = false;
    for (size_t i = 0; i < inputs.count; i++) {
        const Vertex *input = inputs.items[i].vertex;
        const Source *source = &input->source;
        const char *rest =
            source->table && (source->removed.sql || source->snapshot) ? without_deleted(lab, source) : NULL;
        if (rest) {
            *variant = variant_with_other(lab, *variant, (Edit){EDIT_READ_AS, input, .text = rest});
            any = true;
        }
    }
    return any;
}
