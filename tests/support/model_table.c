#include "tests/support/model_table.h"

#include "replay/strategy/foresee.h"
#include "tests/support/support.h"

static Strings strings_of(const json_t *value)
{
    Strings list = {0};
    for (size_t i = 0; i < json_array_size(value); i++) {
        LIST_PUSH(test_arena(), &list, json_string_value(json_array_get(value, i)));
    }
    if (json_is_string(value)) {
        LIST_PUSH(test_arena(), &list, json_string_value(value));
    }
    return list;
}

ModelConfig test_model_config(const char *config)
{
    json_t *all = test_json(text_replace(test_arena(), arena_printf(test_arena(), "{%s}", config), "`", "\""));
    const char *materialized = json_string_value(json_at(all, "materialized"));
    const char *strategy = json_string_value(json_at(all, "strategy"));
    return (ModelConfig){
        .materialized = materialized ? materialized : "incremental",
        .strategy = strategy,
        .microbatch = text_equal(strategy, "microbatch"),
        .unique_key = strings_of(json_at(all, "unique_key")),
        .key_is_list = json_is_array(json_at(all, "unique_key")),
        .predicates = strings_of(json_at(all, json_at(all, "predicates") ? "predicates" : "incremental_predicates")),
        .merge_update_columns = strings_of(json_at(all, "merge_update_columns")),
        .merge_exclude_columns = strings_of(json_at(all, "merge_exclude_columns")),
        .on_schema_change = json_string_value(json_at(all, "on_schema_change")),
        .event_time = "at",
        .batch_size = PERIOD_DAY,
        .all = all};
}

static const char *query_of(const ModelTable *table, const char *rows)
{
    Arena *arena = test_arena();
    bool typed = !text_equal(db_dialect(table->db)->name, "sqlite");
    for (int day = 1; day <= 3; day++) {
        rows = text_replace(arena, rows, arena_printf(arena, "D%d", day),
                            arena_printf(arena, "%s'2025-03-0%d 12:00:00+00:00'", typed ? "timestamptz " : "", day));
    }
    if (!text_starts_with(rows, "select")) {
        rows = arena_printf(arena,
                            "select cast(column1 as integer) as id, cast(column2 as %s) as at, cast(column3 as text) "
                            "as note from (values %s) as listed where column3 <> ''",
                            typed ? "timestamptz" : "text", *rows ? rows : "(0, null, '')");
    }
    return text_replace(arena, rows, "THIS", sql_relation(db_sql(table->db, arena), &table->relation));
}

static const char *rows_of(const ModelTable *table, const char *name)
{
    Error err;
    Rows rows;
    assert_ok(db_query(table->db, test_arena(), arena_printf(test_arena(), "select id, note from %s as t", name), &rows,
                       &err));
    Strings found = {0};
    for (size_t i = 0; i < rows.count; i++) {
        const char *id = rows_text(&rows, i, 0);
        const char *note = rows_text(&rows, i, 1);
        strings_addf(test_arena(), &found, "%s%s", id ? id : "-", note ? note : "-");
    }
    strings_sort(found);
    return strings_join(test_arena(), found, " ");
}

/* The rows that `verify` expects of the write; NULL where it does not claim to know, as with other columns. */
static const char *foreseen_rows(ModelTable *table, ModelWrite write, const char *name)
{
    Arena *arena = test_arena();
    Error err;
    Foresight foresight = {name, name, .batches = {(Window *)write.batch, write.batch != NULL, 0}};
    const char *after = NULL;
    write.query = arena_printf(arena, "(%s)", write.query);
    if (!foresee_knows(table, &write) || !db_columns(table->db, arena, write.query, &foresight.incoming, &err) ||
        !columns_equal(foresight.incoming, table->columns) || (write.batch && strstr(write.query, name))) {
        return NULL;
    }
    if (write.batch) {
        BatchSeries series = {{&(BatchQuery){*write.batch, write.query}, 1, 0}, foresight.incoming, false, false};
        write.query = foresee_batches(table, &write, &series);
    }
    Rows rows;
    return foresee_write(table, &write, &foresight, &after, &err) &&
                   db_query(table->db, arena, arena_printf(arena, "select * from %s as t", after), &rows, &err)
               ? rows_of(table, after)
               : arena_strdup(arena, err.message);
}

static void check_write(const WriteCase *test, ModelTable *table)
{
    Arena *arena = test_arena();
    Error err = {0};
    ModelConfig config = test_model_config(test->config);
    Project project = {.flags = json_at(config.all, "flags")};
    Window batch = {instant_of(2025, 3, 2, 0, 0, 0), instant_of(2025, 3, 3, 0, 0, 0)};
    ModelWrite write = {.project = &project,
                        .config = &config,
                        .query = query_of(table, test->stored),
                        .batch = config.microbatch ? &batch : NULL,
                        .now = batch.start + 6 * HOUR,
                        .this_alias = "model"};
    bool ok = strategy_check(table->warehouse, &config, &err) && strategy_write(table, &write, &err);
    write.query = query_of(table, test->incoming);
    const char *name = sql_relation(db_sql(table->db, arena), &table->relation);
    const char *foreseen = ok && !test->error ? foreseen_rows(table, write, name) : NULL;
    ok = ok && strategy_write(table, &write, &err);
    cr_expect(!foreseen || text_equal(foreseen, test->rows), "%s on %s with %s: foresaw \"%s\", not \"%s\"",
              table->warehouse->name, db_dialect(table->db)->name, test->config, foreseen, test->rows);

    const char *got = ok ? rows_of(table, name) : arena_printf(arena, "%s. %s", err.message, err.hint);
    bool right = test->error ? !ok && strstr(got, test->error) : ok && text_equal(got, test->rows);
    cr_expect(right, "%s on %s with %s: got \"%s\", not \"%s\"", table->warehouse->name, db_dialect(table->db)->name,
              test->config, got, test->error ? test->error : test->rows);
    if (ok && test->columns) {
        expect_text(strings_join(arena, columns_names(arena, table->columns), " "), test->columns);
    }
}

void expect_write(WriteCase test)
{
    const char *const urls[] = {test_postgres(""), test_sqlite("")};
    Strings warehouses = strings_split(test_arena(), test.warehouses, ' ');
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        if (test.engine && !text_starts_with(urls[i], test.engine)) {
            continue;
        }
        Arena arena = {0};
        Error err;
        ModelTable table = {.arena = &arena};
        assert_ok(db_open(&arena, &(DbOptions){.url = urls[i]}, &table.db, &err));
        assert_ok(scratch_open(&arena, table.db, &(ScratchOptions){0}, &table.scratch, &err));
        for (size_t j = 0; j < warehouses.count; j++) {
            table.warehouse = warehouse_find(warehouses.items[j]);
            table.relation = scratch_name(table.scratch, "model");
            table.exists = false;
            check_write(&test, &table);
        }
        assert_ok(scratch_close(table.scratch, &err));
        arena_release(&arena);
    }
}
