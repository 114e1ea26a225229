#include "checks/diagnose/removals.h"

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

/* The window of a row's versions; NULL where no removed row has another. *has_any_key is false where nothing tells. */
static const char *versions_of(Lab *lab, const Source *source, const char *rows, bool *has_any_key)
{
    if (source->snapshot) {
        return lab_text(lab, "over (partition by %s)", source->snapshot->key);
    }
    Expressions values = sql_column_values(lab->sql, source->columns);
    ColumnIndexes stamps = {0};
    for (size_t i = 0; i < source->columns.count; i++) {
        const char *name = sql_name(lab->sql, source->columns.items[i].name);
        if (text_equal(name, source->removed.sql) || text_equal(name, source->loaded.sql)) {
            LIST_PUSH(lab->arena, &stamps, i);
        }
    }
    ColumnIndexes key = entity_key(lab, rows, values, stamps, has_any_key);
    Strings terms = {0};
    for (size_t i = 0; i < key.count; i++) {
        const Expression *value = &values.items[key.items[i]];
        LIST_PUSH(lab->arena, &terms, sql_partition_term(lab->sql, value->sql, &value->column));
    }
    return terms.count ? lab_text(lab, "over (partition by %s)", strings_join(lab->arena, terms, ", ")) : NULL;
}

/* A query for the source without its deleted rows; NULL where it has none. */
static const char *without_deleted(Lab *lab, const Source *source)
{
    const char *rows = with_liveness(lab, source);
    bool has_any_key = false;
    const char *versions = versions_of(lab, source, rows, &has_any_key);
    const char *alive = versions ? lab_text(lab, "max(bp_live) %s", versions) : has_any_key ? "bp_live" : NULL;
    const char *judged = alive ? lab_text(lab, "(select t.*, %s as bp_lives_on from %s as t)", alive, rows) : NULL;
    if (!judged ||
        !lab_query(lab, lab_text(lab, "select 1 from %s as t where bp_lives_on = 0 limit 1", judged)).count) {
        return NULL;
    }
    return lab_text(lab, "(select %s from %s as t where bp_lives_on = 1)", sql_column_list(lab->sql, source->columns),
                    judged);
}

bool removals_undo_deletions(Lab *lab, Variant *variant)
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

bool removals_advance_updates(Lab *lab, Variant *variant)
{
    Inputs inputs = variant->version->inputs;
    bool any = false;
    for (size_t i = 0; i < inputs.count; i++) {
        const Source *source = &inputs.items[i].vertex->source;
        bool has_any_key = false;
        const char *versions = inputs.items[i].driving && source->table && source->loaded.sql && source->removed.sql
                                   ? versions_of(lab, source, with_liveness(lab, source), &has_any_key)
                                   : NULL;
        if (versions) {
            Edit early = {EDIT_ON_TIME, inputs.items[i].vertex,
                          .text = lab_text(lab, "min(%s) %s", source->loaded.sql, versions)};
            *variant = variant_with_other(lab, *variant, early);
            any = true;
        }
    }
    return any;
}
