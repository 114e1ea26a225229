/* What holds of every warehouse, so that a new one is told what it left out. */
#include "adapters/warehouses/warehouse.h"
#include "tests/support/support.h"

#include <limits.h>
#include <unistd.h>

#define expect_set(warehouse, field) cr_expect((warehouse)->field, "%s has no " #field, (warehouse)->name)

static const ModelConfig PLAIN = {0};

/* Of warehouses and of dialects; some come twice. */
static Strings all_names(void)
{
    Strings names = warehouse_names(test_arena());
    Strings dialects = dialect_names(test_arena());
    for (size_t i = 0; i < dialects.count; i++) {
        LIST_PUSH(test_arena(), &names, dialects.items[i]);
    }
    return names;
}

Test(warehouse, each_adapter_says_how_its_projects_are_read)
{
    Strings names = all_names();
    for (size_t i = 0; i < names.count; i++) {
        const Warehouse *adapter = warehouse_for_type(names.items[i]);
        cr_assert(adapter, "the dialect %s has no warehouse of its name", names.items[i]);
        expect_set(adapter, title);
        expect_set(adapter, dialect);
        expect_set(adapter, relation.class_name);
        expect_set(adapter, relation.usual_schema);
        cr_expect(adapter->column.string_size || adapter->column.string_name, "%s sizes no string", adapter->name);
        expect_set(adapter, column.labels);
        cr_expect(warehouse_find(warehouse_replayed(adapter)->name), "%s cannot be replayed", adapter->name);
    }
}

static void expect_whole(const Warehouse *warehouse, const Strategy *strategy)
{
    bool whole = strategy->method && strategy->columns && strategy->string_predicate &&
                 (strategy->method != METHOD_OVERWRITE_VALUES || strategy->overwritten_by);
    cr_expect(whole, "%s on %s lacks a field", strategy->name, warehouse->name);
    if (strategy->applies) {
        expect_set(warehouse, table_kind);
    }
    if (strategy->method == METHOD_MERGE) {
        expect_set(warehouse, merge.settings);
        expect_set(warehouse, merge.null_keys);
    }
}

Test(warehouse, each_says_how_it_writes)
{
    Strings names = warehouse_names(test_arena());
    for (size_t i = 0; i < names.count; i++) {
        const Warehouse *warehouse = warehouse_find(names.items[i]);
        cr_assert(warehouse->strategies, "%s has no strategies", warehouse->name);
        for (const Strategy *strategy = warehouse->strategies; strategy->name; strategy++) {
            expect_whole(warehouse, strategy);
        }
        cr_expect(warehouse_strategy(warehouse, &PLAIN, warehouse->default_strategy), "%s lacks its default",
                  warehouse->name);
        cr_expect(!warehouse->default_with_key || warehouse_strategy(warehouse, &PLAIN, warehouse->default_with_key));
        expect_set(warehouse, batch_bound.input);
        expect_set(warehouse, batch_bound.as_postgres);
    }
}

Test(warehouse, each_has_a_microbatch_that_the_checks_can_explain)
{
    Strings names = warehouse_names(test_arena());
    for (size_t i = 0; i < names.count; i++) {
        const Warehouse *warehouse = warehouse_find(names.items[i]);
        cr_expect_gt(warehouse_batch(warehouse, &PLAIN), BATCH_UNKNOWN, "%s has no microbatch", warehouse->name);
        if (warehouse_strategy(warehouse, &PLAIN, "microbatch")->method == METHOD_OVERWRITE_VALUES) {
            expect_set(warehouse, partitions.key);
        }
    }
}

Test(warehouse, a_type_that_is_only_read_is_no_choice_for_a_replay)
{
    cr_expect_eq(warehouse_of(dialect_find("sqlite")), &SNOWFLAKE_WAREHOUSE);
    cr_expect_null(warehouse_find("sqlite"));
    cr_expect_null(warehouse_for_type("oracle"));
    cr_expect_null(warehouse_for_type(NULL));
}

Test(warehouse, writes_are_spelled_as_the_engine_itself_needs)
{
    Sql bigquery = {test_arena(), dialect_find("bigquery")};
    expect_text(sql_time_partition(bigquery, "t", "date", PERIOD_DAY), "date(t)");
    expect_text(sql_time_partition(bigquery, "t", "date", PERIOD_MONTH), "date_trunc(t, month)");
    expect_text(sql_time_partition(bigquery, "t", "timestamp", PERIOD_DAY), "timestamp_trunc(t, day)");
    expect_text(sql_remainder(bigquery, "n - 5", 10), "mod(n - 5, 10)");

    Sql databricks = {test_arena(), dialect_find("databricks")};
    Window day = {instant_of(2025, 3, 1, 0, 0, 0), instant_of(2025, 3, 2, 0, 0, 0)};
    cr_expect_null(sql_time_partition(databricks, "t", "date", PERIOD_DAY));
    expect_text(
        warehouse_deletion(databricks, &DATABRICKS_WAREHOUSE, "t", day),
        "cast(t as TIMESTAMP) >= '2025-03-01 00:00:00+00:00' and cast(t as TIMESTAMP) < '2025-03-02 00:00:00+00:00'");
    expect_text(warehouse_deletion(databricks, &REDSHIFT_WAREHOUSE, "t", day),
                "t >= '2025-03-01 00:00:00+00:00' and t < '2025-03-02 00:00:00+00:00'");
}

/* The lines of C in `folders` that match, whatever their case. */
static const char *lines_matching(const char *folders, const char *pattern)
{
    char root[PATH_MAX];
    cr_assert(getcwd(root, sizeof root));
    const char *script =
        arena_printf(test_arena(), "cd \"$1\" && grep -rniE --include='*.[ch]' -e \"$0\" %s 2>&1", folders);
    return test_spawn((const char *const[]){"sh", "-c", script, pattern, root, NULL}).out;
}

Test(warehouse, no_code_outside_adapters_asks_which_it_has)
{
    const char *names = strings_join(test_arena(), all_names(), "|");
    const char *patterns[] = {
        arena_printf(test_arena(), "\"(%s)\"", names),
        arena_printf(test_arena(), "&(%s)_(warehouse|dialect)\\b", names),
        "(text_equal|text_starts_with|cmp)[a-z_]*\\(.*(warehouse|dialect|adapter)(\\([^()]*\\))?->(name|title)\\b",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        const char *found = lines_matching("src checks reports", patterns[i]);
        cr_expect(!*found, "give Warehouse or Dialect a field for this:\n%s", found);
        cr_expect(*lines_matching("adapters", patterns[i]), "%s no longer finds anything", patterns[i]);
    }
}

Test(warehouse, adapters_include_nothing_above_them)
{
    const char *found = lines_matching("adapters", "#include \"(dbt|model|replay|checks|verdict|cli)/");
    cr_expect(!*found, "%s", found);
}
