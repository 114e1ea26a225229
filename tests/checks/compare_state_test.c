/* compare --select --state: production is the schema prod, and this target is public. */
#include "tests/support/support.h"

static const char *url;
static Outcome outcome;

#define compare(...) \
    (outcome = batchproof("compare", "--db", url, "--project-dir", "head", "--json", "-", __VA_ARGS__)).status
#define against_prod(...) compare("--state", "prod", __VA_ARGS__)

#define ORDERS "{{ config(materialized='incremental', event_time='t', unique_key='id') }} select 1"
#define CHILD(config) "{{ config(" config ") }} select * from {{ ref('orders') }}"

static const char *manifest_node(const char *name, const char *alias, const char *materialized, const char *code)
{
    return arena_printf(
        test_arena(),
        "\"model.shop.%s\": {\"resource_type\": \"model\", \"unique_id\": \"model.shop.%s\", \"name\": \"%s\","
        "\"package_name\": \"shop\", \"original_file_path\": \"models/%s.sql\", \"fqn\": [\"shop\", \"%s\"],"
        "\"database\": \"%s\", \"schema\": \"prod\", \"alias\": \"%s\", \"raw_code\": \"%s\","
        "\"config\": {\"materialized\": \"%s\"}}",
        name, name, name, name, name, strrchr(url, '/') + 1, alias, code, materialized);
}

static void write_model(const char *name, const char *code)
{
    test_write(arena_printf(test_arena(), "head/models/%s.sql", name), code);
}

static void set_up(void)
{
    url = test_postgres("create schema prod;"
                        "create table prod.orders as select 1 as id, date '2025-03-01' as t, 1000 as amount;"
                        "create table prod.daily as select 7 as shop, 1000 as total;"
                        "create table prod.users as select 'ann' as name; create table prod.people (name text);"
                        "create table orders as table prod.orders; create view daily as table prod.daily;"
                        "create table users as table prod.users");
    test_write("head/dbt_project.yml", "name: shop\nprofile: shop\n");
    write_model("orders", ORDERS);
    write_model("daily", CHILD("materialized='view'"));
    write_model("users", "select 2");
    test_write(
        "prod/manifest.json",
        arena_printf(test_arena(),
                     "{\"metadata\": {\"dbt_schema_version\": \"https://schemas.getdbt.com/dbt/manifest/v12.json\","
                     "\"project_name\": \"shop\", \"adapter_type\": \"postgres\"}, \"nodes\": {%s, %s, %s, %s, %s}}",
                     manifest_node("orders", "orders", "incremental", "select 0"),
                     manifest_node("daily", "daily", "view", "select 0"),
                     manifest_node("users", "users", "view", "select 2"),
                     manifest_node("people", "people", "table", "select 3"),
                     manifest_node("inlined", "inlined", "ephemeral", "select 4")));
}

TestSuite(compare_state, .init = set_up);

static const char *reported(const char *path)
{
    const char *text = json_string_value(json_at(test_json(outcome.out), path));
    return text ? text : "(none)";
}

static const char *verdicts(void)
{
    Strings found = {0};
    const json_t *models = json_at(test_json(outcome.out), "models");
    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *model = json_array_get(models, i);
        strings_addf(test_arena(), &found, "%s %s", json_string_value(json_at(model, "name")),
                     json_string_value(json_at(model, "verdict")));
    }
    return strings_join(test_arena(), found, ", ");
}

Test(compare_state, compares_parents_first_each_with_its_own_defaults)
{
    cr_expect_eq(against_prod("--select", "orders+"), 0, "%s", outcome.err);
    expect_text(verdicts(), "orders identical, daily identical");
    test_select(url, "update orders set amount = 999");
    cr_expect_eq(against_prod("--select", "orders+"), 1);
    expect_text(verdicts(), "orders different, daily identical");
    expect_text(reported("models.0.key.0"), "id");
    expect_text(reported("models.0.days.0.day"), "2025-03-01");
    expect_text(reported("models.0.notes.0"),
                "The old table is prod.orders, from --state. The new one is public.orders.");
    cr_expect_eq(against_prod("--exclude", "orders"), 0);
    expect_text(verdicts(), "daily identical, users identical");
}

Test(compare_state, takes_state_selectors)
{
    cr_expect_eq(against_prod("--select", "state:modified"), 0);
    expect_text(verdicts(), "orders identical, daily identical");
    cr_expect_eq(against_prod("--select", "state:new"), 0);
    expect_holds(reported("notes.0"), "none was compared");
    cr_expect_eq(against_prod("--select", "users", "--exclude", "users"), 2);
}

Test(compare_state, reads_each_models_settings)
{
    test_select(url, "create or replace view daily as select 7 as shop, 999 as total; insert into users values ('bo')");
    write_model("daily",
                CHILD("meta={'batchproof': {'tolerances': {'total': '0.1%'}, 'key': 'shop', 'at': ['2025-01-01'],"
                      "'loaded_at': {'raw.orders': 'seen'}}}"));
    write_model("users", "{{ config(meta={'batchproof': {'max_diff': 1}}) }} select 2");
    cr_expect_eq(against_prod("--key", "id"), 0, "%s", outcome.err);
    expect_text(verdicts(), "orders identical, daily identical, users different");
    expect_text(reported("models.1.key.0"), "shop");
    cr_expect_eq(against_prod("--tolerance", "total=0.01%"), 1);
    cr_expect_eq(against_prod("--max-diff", "0"), 1);
}

Test(compare_state, gives_a_flag_to_the_models_that_have_its_column)
{
    write_model("orders", "{{ config(materialized='table', event_time='day') }} select 1");
    test_select(url,
                "alter table orders rename t to day; alter table orders add extra int; update users set name = 'bo';"
                "alter table users add t int, add day int; alter table prod.users add t int, add day int");
    cr_expect_eq(against_prod("--rename", "t=day", "--ignore-column", "name,extra", "--tolerance", "total=1",
                              "--loaded-at", "day"),
                 0, "%s", outcome.err);
    expect_text(reported("models.0.days.0.day"), "2025-03-01");
    expect_text(reported("models.2.scope.1.kind"), "(none)");
    static const char *const IDLE[][2] = {{"--rename", "t=dya"}, {"--ignore-column", "nmae"}, {"--tolerance", "totl=1"},
                                          {"--key", "id,shop"},  {"--event-time", "tt"},      {"--loaded-at", "seen"}};
    for (size_t i = 0; i < COUNT_OF(IDLE); i++) {
        cr_expect_eq(against_prod(IDLE[i][0], IDLE[i][1]), 2, "%s", IDLE[i][0]);
        expect_holds(outcome.err, "fits the columns of no selected model");
    }
}

Test(compare_state, says_why_a_model_has_no_two_tables)
{
    write_model("fresh", "select 5");
    write_model("inlined", "select 4");
    write_model("passing", "{{ config(materialized='ephemeral') }} select 6");
    test_select(url, "drop table users; create table fresh (name text); create table inlined (n int)");
    cr_expect_eq(against_prod("--select", "fresh", "inlined", "orders", "passing", "users"), 0, "%s", outcome.err);
    expect_text(verdicts(), "orders identical, fresh not_checked, inlined not_checked, users not_checked");
    expect_holds(reported("models.1.notes.0"), "batchproof compare prod.people public.fresh");
    expect_holds(reported("models.2.scope.0.text"), "ephemeral in --state");
    expect_text(reported("models.3.findings.0.code"), "not_built");
    expect_holds(reported("notes.0"), "passing");
    cr_expect_eq(against_prod("--select", "orders", "users", "--fail-on", "warning"), 1);
    cr_expect_eq(against_prod("--select", "users", "fresh"), 2);
    cr_expect_eq(against_prod("--select", "passing"), 2);
    expect_holds(outcome.err, "no selected model has a table");
}

Test(compare_state, follows_a_model_or_a_table_that_was_renamed)
{
    write_model("persons", "{{ config(alias='people') }} select 3");
    write_model("users", "{{ config(alias='customers') }} select 2");
    test_select(url, "create table people as table users; alter table users rename to customers");
    cr_expect_eq(against_prod("--select", "persons", "users"), 1);
    expect_text(verdicts(), "persons different, users identical");
}

Test(compare_state, goes_on_past_a_model_that_fails)
{
    test_select(url, "drop table prod.orders");
    write_model("daily", CHILD("meta={'batchproof': {'tolerances': {'total': 'much'}}}"));
    cr_expect_eq(against_prod("--ignore-column", "amount"), 2);
    expect_text(verdicts(), "orders error, daily error, users identical");
    expect_holds(reported("models.0.error"), "prod.orders");
    write_model("daily", CHILD(""));
    cr_expect_eq(against_prod("--exclude", "orders", "--where", "name = 'ann'"), 2);
    expect_text(verdicts(), "daily error, users identical");
}

Test(compare_state, never_compares_a_table_with_itself)
{
    test_write("base/dbt_project.yml", "name: shop\nprofile: shop\n");
    test_write("base/models/orders.sql", ORDERS);
    cr_expect_eq(compare("--state", "base", "--select", "orders"), 2);
    expect_text(verdicts(), "orders error");
    expect_holds(outcome.err, "A checkout is read with this target's schemas");
    test_write("dev/manifest.json",
               text_replace(test_arena(), test_read("prod/manifest.json"), "\"prod\"", "\"public\""));
    cr_expect_eq(compare("--state", "dev/manifest.json", "--select", "orders"), 2);
    expect_holds(outcome.err, "nothing to compare");
    cr_expect_eq(compare("--select", "orders"), 2);
    expect_holds(outcome.err, "--select needs --state");
}

Test(compare_state, says_how_to_write_a_missing_manifest)
{
    cr_expect_eq(compare("--state", "nowhere"), 2);
    expect_holds(outcome.err, "dbt parse --target prod --target-path prod");
    expect_lacks(outcome.err, "worktree");
}

Test(compare_state, says_when_the_state_names_another_database)
{
    test_write("prod/manifest.json",
               text_replace(test_arena(), test_read("prod/manifest.json"), strrchr(url, '/') + 1, "live"));
    cr_expect_eq(against_prod("--select", "orders"), 0);
    expect_text(reported("models.0.scope.0.kind"), "other_database");
}
