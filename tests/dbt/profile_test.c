#include "adapters/driver.h"
#include "base/json.h"
#include "base/secret.h"
#include "tests/support/projects.h"

#include <stdlib.h>

static void set_up(void)
{
    enter_test_directory();
    write_project("");
}

TestSuite(profile, .init = set_up);

static Error err;

static void write_output(const char *path, const char *output)
{
    test_write(path, arena_printf(test_arena(), "shop:\n  target: dev\n  outputs:\n    dev: {%s}\n", output));
}

static Target target_of(const char *output)
{
    Target target;
    write_output("profiles.yml", output);
    assert_ok(project_read_target(test_arena(), &(ProjectOptions){0}, &target, &err));
    return target;
}

static const char *refusal_of(const char *output)
{
    Target target;
    write_output("profiles.yml", output);
    cr_assert_not(project_read_target(test_arena(), &(ProjectOptions){0}, &target, &err));
    return error_and_hint(&err);
}

Test(profile, is_looked_for_in_dbts_order)
{
    ProjectOptions options = {0};
    expect_holds(load_project(options)->target.why_no_profile, "no profiles.yml");
    write_output("home/.dbt/profiles.yml", "type: postgres, schema: home");
    expect_text(load_project(options)->target.schema, "home");
    write_output("profiles.yml", "type: postgres, schema: here");
    expect_text(load_project(options)->target.schema, "here");
    write_output("variable/profiles.yml", "type: postgres, schema: variable");
    setenv("DBT_PROFILES_DIR", "variable", 1);
    expect_text(load_project(options)->target.schema, "variable");
    write_output("flag/profiles.yml", "type: postgres, schema: flag");
    options.profiles_directory = "flag";
    expect_text(load_project(options)->target.schema, "flag");
    options.target = "prod";
    expect_holds(load_refusal(options), "there is no target named prod\nChoose with --target: dev.");
}

Test(profile, connects_to_postgres_with_its_search_path)
{
    Db *server = NULL;
    assert_ok(
        db_open(test_arena(), &(DbOptions){.url = test_postgres("create schema a; create schema b")}, &server, &err));
    setenv("DBT_ENV_SECRET_DATABASE", db_database(server), 1);
    Target target =
        target_of("type: postgres, host: \"{{ env_var('PGHOST') }}\", port: \"{{ env_var('PGPORT') | int }}\","
                  " dbname: \"{{ env_var('DBT_ENV_SECRET_DATABASE') }}\", pass: 'p@ss &word%',"
                  " schema: analytics, search_path: 'b, a'");
    Db *db = NULL;
    assert_ok(db_open(test_arena(), &target.db, &db, &err));
    expect_text(db_database(db), db_database(server));
    expect_text(db_schema(db), "b");
    expect_holds(target.db.url, "password=p%40ss%20%26word%25");
    cr_expect(!json_object_get(target.fields, "pass") && !json_object_get(target.fields, "password"));
    expect_lacks(secret_scrub(test_arena(), "it is p@ss &word%"), "p@ss");
    expect_text(load_project((ProjectOptions){.db = db})->target.schema, "analytics");
}

Test(profile, needs_its_credentials_only_to_connect)
{
    expect_holds(refusal_of("type: snowflake, schema: s, password: \"{{ env_var('NO_SUCH_VARIABLE') }}\""),
                 "profiles.yml:4: ");
    const Target *target = &load_project((ProjectOptions){0})->target;
    expect_text(target->dialect->name, "snowflake");
    expect_text(target->schema, "s");

    write_output("profiles.yml", "type: postgres, password: orders");
    cr_expect_null(json_object_get(load_project((ProjectOptions){0})->target.fields, "password"));
    expect_text(secret_scrub(test_arena(), "from orders"), "from orders");
}

Test(profile, opens_local_files_beside_the_project)
{
    Target target = target_of("type: duckdb, path: data/shop.duckdb");
    expect_text(target.db.url, "duckdb:data/shop.duckdb");
    expect_text(target.database, "shop");
    target = target_of("type: sqlite, schemas_and_paths: {main: a.db, raw: b.db}");
    expect_text(target.db.url, "sqlite:a.db");
    expect_holds(target.db.setup.items[0], "attach 'b.db' as ");
}

Test(profile, gives_the_database_as_written_unless_db_names_another)
{
    Db *db = NULL;
    assert_ok(db_open(test_arena(),
                      &(DbOptions){.url = test_postgres(""), .dialect = "postgres", .database = "ANALYTICS"}, &db,
                      &err));
    write_output("profiles.yml", "type: postgres, dbname: analytics, schema: dev");
    const Project *own = load_project((ProjectOptions){.db = db, .db_is_profiles = true});
    expect_text(json_text(own->target.fields, "database"), "analytics");
    cr_expect_eq(own->notes.count, 0);
    const Project *moved = load_project((ProjectOptions){.db = db});
    expect_text(json_text(moved->target.fields, "database"), "ANALYTICS");
    expect_holds(moved->notes.items[0], "takes the place of the profile's, analytics");
}

Test(profile, keeps_its_database_where_db_is_in_the_project_that_only_pays)
{
    Db *db = NULL;
    assert_ok(db_open(test_arena(), &(DbOptions){.url = test_sqlite("pragma user_version = 1"), .database = "payer"},
                      &db, &err));
    db->dialect = dialect_find("bigquery");
    write_output("profiles.yml", "type: bigquery, project: data, dataset: dev, execution_project: payer");
    expect_text(load_project((ProjectOptions){.db = db})->target.database, "data");
}
