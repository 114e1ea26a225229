/* What is sent to BigQuery, as a driver with canned answers sees it. */
#include "adapters/driver.h"
#include "adapters/link.h"
#include "adapters/places.h"
#include "replay/scratch/clean.h"
#include "replay/scratch/scratch.h"
#include "tests/support/engines.h"

#include <string.h>

#define DEMAND(table, columns) \
    "!Cannot query over table '" table "' without a filter " columns "that can be used for partition elimination"
#define OVER(columns) "over column(s) " columns " "
#define ANY(column) "(`" column "` is null or `" column "` is not null)"

/* The first whose `holds` a statement has, and whose `lacks` it has not, gives one value or, after !, an error. */
typedef struct {
    const char *holds;
    const char *lacks;
    const char *answer;
} Rule;

static const Rule *rules;
static Strings sent;

static bool open_canned(Db *db, Error *err)
{
    (void)err;
    db->handle = db;
    return true;
}

static bool run_canned(Db *db, const char *statement, Result *result, Error *err)
{
    (void)db;
    LIST_PUSH(test_arena(), &sent, arena_strdup(test_arena(), strstr(statement, "*/ ") + strlen("*/ ")));
    const Rule *rule = rules;
    while (rule->holds && (!strstr(statement, rule->holds) || (rule->lacks && strstr(statement, rule->lacks)))) {
        rule++;
    }
    if (rule->holds && *rule->answer == '!') {
        return error_set(err, ERROR_SQL, "%s", rule->answer + 1);
    }
    if (rule->holds && result) {
        result_add_column(result, "a", "STRING", KIND_TEXT);
        return result_add_cell(result, rule->answer, strlen(rule->answer), err);
    }
    return true;
}

static void interrupt_canned(void *handle)
{
    (void)handle;
}

static Db *open_bigquery(DbOptions options, const Rule *answers)
{
    static const Driver CANNED = {.open = open_canned, .run = run_canned, .interrupt = interrupt_canned};
    Error err = {0};
    Db *db = test_engine(ENGINE_SQLITE);
    link_close(db);
    rules = answers;
    db->options = options;
    db->driver = &CANNED;
    db->dialect = &BIGQUERY_DIALECT;
    db->time_zone = NULL;
    assert_ok(link_open(db, &err));
    sent = (Strings){0};
    return db;
}

static const char *all_sent(void)
{
    return strings_join(test_arena(), sent, "\n");
}

static const char *last_sent_for(Db *db, const char *statement)
{
    Error err = {0};
    assert_ok(db_execute(db, statement, &err));
    return sent.items[sent.count - 1];
}

static Relations tables_in(const char *schemas)
{
    Strings names = strings_split(test_arena(), schemas, ' ');
    Relations tables = {0};
    for (size_t i = 0; i < names.count; i++) {
        LIST_PUSH(test_arena(), &tables, (Relation){.schema.text = names.items[i], .identifier.text = "t"});
    }
    return tables;
}

static const Rule PLACES[] = {{"@@project_id", NULL, "payer"},
                              {"gone.", NULL, "!Not found: Dataset shop:gone was not found in location US"},
                              {"tokyo.__TABLES__", NULL, "asia-northeast1"},
                              {"__TABLES__", NULL, "EU"},
                              {"select @@location", NULL, "US"},
                              {0}};

Test(bigquery, scratch_lies_in_the_profile_s_project_and_location)
{
    Db *db = open_bigquery((DbOptions){.database = "shop", .location = "europe-west2"}, PLACES);
    Scratch *scratch = NULL;
    Error err = {0};
    assert_ok(scratch_open(test_arena(), db, &(ScratchOptions){.schema = "gone"}, &scratch, &err) ||
              strstr(err.message, "cannot create a scratch table"));
    expect_holds(all_sent(), "create schema `shop`.gone options (location = 'europe-west2')");
    cr_expect_not(strstr(all_sent(), "payer") || strstr(all_sent(), "SCHEMATA"));
}

Test(bigquery, without_a_location_scratch_lies_beside_the_data)
{
    Db *db = open_bigquery((DbOptions){0}, PLACES);
    Scratch *scratch = NULL;
    Error err = {0};
    assert_ok(scratch_open(test_arena(), db, &(ScratchOptions){.inputs = tables_in("gone raw")}, &scratch, &err));
    expect_holds(all_sent(), " options (location = 'EU')");
    cr_assert_not(scratch_open(test_arena(), db, &(ScratchOptions){.schema = "tokyo", .inputs = tables_in("raw")},
                               &scratch, &err));
    expect_text(err.message, "the scratch schema `payer`.tokyo lies in asia-northeast1, and the data in EU");
}

Test(bigquery, clean_lists_each_location_of_the_data)
{
    Db *db = open_bigquery((DbOptions){.database = "shop"}, PLACES);
    Leftovers leftovers;
    Strings locations;
    Error err = {0};
    assert_ok(leftovers_find(test_arena(), db, NULL, tables_in("raw tokyo raw dev"), &leftovers, &locations, &err));
    expect_text(strings_join(test_arena(), locations, " "), "EU asia-northeast1 US");
    expect_holds(all_sent(), "from `shop`.`region-asia-northeast1`.INFORMATION_SCHEMA.SCHEMATA");
    cr_expect_not(strstr(all_sent(), "`shop`.INFORMATION_SCHEMA"));
}

Test(bigquery, the_opening_query_may_fail_or_give_no_row)
{
    static const Rule SILENT[] = {{0}};
    static const Rule REFUSING[] = {{"@@", NULL, "!System variables are not supported"}, {0}};
    expect_text(db_database(open_bigquery((DbOptions){.database = "shop"}, SILENT)), "shop");
    expect_text(db_time_zone(open_bigquery((DbOptions){0}, REFUSING)), "UTC");
}

Test(bigquery, a_table_gets_the_filter_that_it_demands_and_refuses_once)
{
    static const Rule RULES[] = {{"raw.orders", ANY("shop_id"), DEMAND("p.raw.orders", OVER("'shop_id'"))}, {0}};
    Db *db = open_bigquery((DbOptions){0}, RULES);
    expect_text(
        last_sent_for(db, "select count(*) from raw.orders, raw.users"),
        "select count(*) from (select * from raw.orders as bp_stored where " ANY("shop_id") ") as orders, raw.users");
    expect_text(last_sent_for(db, "insert into s.t select * from raw.orders o"),
                "insert into s.t select * from (select * from raw.orders as bp_stored where " ANY("shop_id") ") o");
    cr_expect_eq(sent.count, 3);
}

Test(bigquery, the_filter_keeps_an_ingestion_time_in_sight)
{
    static const Rule RULES[] = {
        {"raw.hits", ANY("_PARTITIONTIME"),
         DEMAND("p.raw.hits", OVER("'_PARTITION_LOAD_TIME', '_PARTITIONDATE', '_PARTITIONTIME'"))},
        {0}};
    expect_text(last_sent_for(open_bigquery((DbOptions){0}, RULES), "select *, _partitiondate as d from raw.hits"),
                "select * except (`_PARTITIONDATE`), _partitiondate as d from (select *, `_PARTITIONDATE` as "
                "`_PARTITIONDATE` from raw.hits as bp_stored where " ANY("_PARTITIONTIME") ") as hits");
}

Test(bigquery, a_refusal_that_names_no_column_is_looked_up)
{
    static const Rule RULES[] = {{"`p`.`raw`.INFORMATION_SCHEMA.COLUMNS where table_name = 'hits'", NULL, "day"},
                                 {"raw.hits", ANY("day"), DEMAND("p.raw.hits", "")},
                                 {0}};
    expect_holds(last_sent_for(open_bigquery((DbOptions){0}, RULES), "select 1 from raw.hits"), ANY("day"));
}

Test(bigquery, a_view_gets_the_filter_where_it_has_the_column)
{
    static const Rule RULES[] = {{"`day` as bp_named from dev.hiding", NULL, "!Unrecognized name: day"},
                                 {"from dev.", "bp_stored where " ANY("day"), DEMAND("p.raw.hits", OVER("'day'"))},
                                 {0}};
    Db *db = open_bigquery((DbOptions){0}, RULES);
    Error err = {0};
    expect_holds(last_sent_for(db, "select 1 from dev.showing"), "from dev.showing as bp_stored where " ANY("day"));
    cr_assert_not(db_execute(db, "select 1 from dev.hiding", &err));
    expect_holds(err.message, "Cannot query over table 'p.raw.hits'");
    expect_holds(err.hint, "a view hides the column");
}
