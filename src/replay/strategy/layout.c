/* The indexes, constraints, partitions and clustering of a model's table. They decide what its writes and readers cost,
 * and a unique index fails a run that repeats its key. */
#include "replay/strategy/writer.h"

/* Another engine would not understand the warehouse's words for them. */
static bool is_laid_out(const ModelTable *table)
{
    return warehouse_is_native(table->warehouse, db_dialect(table->db));
}

static bool run_all(ModelTable *table, Strings statements, const char *setting, Error *err)
{
    for (size_t i = 0; i < statements.count; i++) {
        if (!scratch_run(table->scratch, table->db, statements.items[i], err)) {
            err->position = 0;
            return error_wrap(err, "in its %s", setting);
        }
    }
    return true;
}

static bool create_indexes(ModelTable *table, Arena *arena, const ModelConfig *config, Error *err)
{
    const Warehouse *warehouse = table->warehouse;
    Strings statements =
        warehouse->indexes && is_laid_out(table) && !table->is_reference
            ? warehouse->indexes(arena, config, sql_relation(db_sql(table->db, arena), &table->relation))
            : (Strings){0};
    return run_all(table, statements, "indexes", err);
}

static bool add_constraints(ModelTable *table, Arena *arena, const ModelConfig *config, Error *err)
{
    Sql sql = db_sql(table->db, arena);
    Strings statements = contract_is_tried(table->warehouse, sql.dialect, config) && !table->is_reference
                             ? contract_constraints(sql, config->contract, sql_relation(sql, &table->relation))
                             : (Strings){0};
    return run_all(table, statements, "contract", err);
}

bool table_create(ModelTable *table, const ModelConfig *config, const char *query, Error *err)
{
    Arena arena = {0};
    const Warehouse *warehouse = table->warehouse;
    const char *layout = warehouse->layout && is_laid_out(table) ? warehouse->layout(&arena, config) : "";
    table->exists = scratch_create_laid_out(table->scratch, table->db, &table->relation, layout, query, err);
    bool ok =
        table->exists && add_constraints(table, &arena, config, err) && create_indexes(table, &arena, config, err);
    arena_release(&arena);
    return ok;
}

bool table_copy(ModelTable *table, const ModelConfig *config, const ModelTable *original, Error *err)
{
    Arena arena = {0};
    const char *query =
        arena_printf(&arena, "select * from %s", sql_relation(db_sql(table->db, &arena), &original->relation));
    table->columns = original->columns;
    table->empty_from = original->empty_from;
    bool ok = table_create(table, config, query, err);
    arena_release(&arena);
    return ok;
}
