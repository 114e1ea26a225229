/* A model sees a table's hidden columns through the replay's subquery, and `*` gives what it gave. */
#include "tests/support/engines.h"
#include "tests/support/migration.h"

#define SOURCES(config) "sources: [{name: raw, schema: %s, tables: [{name: events, config: " config "}]}]"
#define BY_DAY "event_time='day', batch_size='day', begin='2025-03-01'"
#define LAST_COPY "select * from " EVENTS " where %1$s in (select max(%1$s) from " EVENTS " as e group by e.id)"

/* Only the order of storage tells which copy of a row is the later. */
static const char *load_copies(Engine engine, const char **column)
{
    Arena arena = {0};
    Db *db = NULL;
    Error err;
    const char *url = test_engine_url(engine);
    assert_ok(db_open(&arena, &(DbOptions){.url = url}, &db, &err));
    test_run(
        db, "create table events (id integer, note text, day date, loaded date);"
            "insert into events values (1, 'old', '2025-03-01', '2025-03-01'), (2, 'only', '2025-03-02', '2025-03-02'),"
            " (1, 'new', '2025-03-01', '2025-03-03'), (3, 'unseen', '2025-03-09', '2025-03-09')");
    bool on_postgres = test_speaks(db, "postgres");
    *column = on_postgres ? "ctid" : "rowid";
    arena_release(&arena);
    test_write("dbt_project.yml", "name: shop");
    test_write("models/sources.yml", arena_printf(test_arena(), SOURCES("{loaded_at_field: loaded, event_time: day}"),
                                                  on_postgres ? "public" : "main"));
    return url;
}

static Outcome replay_pair(const char *url, const char *old, const char *new)
{
    test_write("models/old.sql", old);
    test_write("models/new.sql", new);
    return batchproof("replay", "old", "new", "--db", url, "--at=2025-03-02T12:00", "--at=2025-03-04T12:00", "--keep",
                      "--no-diagnose", "--assume-on-time", "--json", "report.json");
}

TestEachEngine(hidden_columns, the_model_sees_them_and_its_star_does_not)
{
    const char *column = NULL;
    const char *url = load_copies(engine, &column);
    const char *query = text_replace(test_arena(), LAST_COPY, "%1$s", column);
    Outcome outcome = replay_pair(url, arena_printf(test_arena(), "%s%s", MERGE, query),
                                  MERGE "select * from " EVENTS " where note <> 'old'");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    const char *table = json_text_at(test_json(test_read("report.json")), "models.0.tables.legacy");
    expect_text(test_ask(test_open((DbOptions){.url = url}), "select * from %s order by id", table),
                "1|new|2025-03-01|2025-03-03\n2|only|2025-03-02|2025-03-02");
}

TestEachEngine(hidden_columns, dbt_s_own_filter_hides_them)
{
    const char *column = NULL;
    const char *url = load_copies(engine, &column);
    const char *query = arena_printf(test_arena(), "select id, day from %s where %s is not null", EVENTS, column);
    const char *batched = engine == ENGINE_DUCKDB ? MICROBATCH(BY_DAY) : MICROBATCH(BY_DAY ", unique_key='id'");
    Outcome outcome = replay_pair(url, MERGE "select distinct id, day from " EVENTS,
                                  arena_printf(test_arena(), "%s%s", batched, query));
    cr_expect_eq(outcome.status, 2);
    expect_holds(outcome.err, arena_printf(test_arena(), "and * leaves %s out", column));
}

Test(hidden_columns, one_can_give_the_load_time)
{
    Replayed replayed = migration_replay((Migration){
        .change = ONE_LATE_ROW,
        .legacy = MERGE "select * from " EVENTS SINCE_MAXIMUM(4),
        .microbatch = KEYED "select * from " EVENTS,
        .events_config = "{event_time: occurred_at, loaded_at_field: 'case when tableoid > 0 then _loaded_at end'}"});
    expect_text(replayed_causes(replayed), "lookback microbatch 1!");
    expect_holds(json_text_at(replayed.model, "scope"), "only the start of their partition");
}

Test(hidden_columns, another_table_s_ordinary_column_keeps_its_name)
{
    const char *url =
        test_sqlite("create table events (id, day, loaded); create table orders (id, oid);"
                    "insert into events values (1, '2025-03-01', '2025-03-01'), (2, '2025-03-03', '2025-03-03');"
                    "insert into orders values (1, 70), (2, 80)");
    test_write("dbt_project.yml", "name: shop");
    test_write("models/sources.yml", arena_printf(test_arena(), SOURCES("{loaded_at_field: loaded}"), "main"));
    Outcome outcome = replay_pair(url, MERGE "select id, oid from " EVENTS " join main.orders using (id)",
                                  MERGE "select id, 60 + 10 * id as oid from " EVENTS);
    cr_expect_eq(outcome.status, 0, "%s", outcome.err);
}
