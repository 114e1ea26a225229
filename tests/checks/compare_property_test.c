/* compare against the database's own multiset difference, on values chosen to fool a weak hash. */
#include "checks/compare/compare.h"
#include "tests/support/dice.h"
#include "tests/support/engines.h"

#include <inttypes.h>

typedef struct {
    const char *type;
    const char *values; /* SQL, parted by | */
    const char *oracle; /* a type with equality, where it has none */
} Pool;

#define INTEGERS                                                                                          \
    "0|1|-1|4294967296|4294967297|-4294967296|9223372036854775807|-9223372036854775807|9007199254740993|" \
    "9007199254740992"
#define FLOATS "'0'|'-0'|1|-1|0.1|0.10000000000000002|'NaN'|'Infinity'|'-Infinity'|1e-30"
#define TEXTS "''|' '|'a'|'A'|'a '|'NULL'|'a,b'|'it''s'|'é'|'e'|'\\'|'1'|'1.0'"
/* The second and third are 2^32 + 1 and 2^32 microseconds after the first, which PostgreSQL's hash folds away. */
#define TIMES                                                                                                       \
    "'2000-01-01 00:00:00'|'2000-01-01 01:11:34.967297'|'2000-01-01 01:11:34.967296'|'2000-01-01 00:00:00.000001'|" \
    "'1969-12-31 23:59:59.999999'|'9999-12-31 23:59:59.999998'|'9999-12-31 23:59:59.999999'|'infinity'|'-infinity'"
#define SHARED_POOLS                                                                                              \
    {"bigint", INTEGERS, NULL}, {"integer", "0|1|-1|2147483647|-2147483647", NULL}, {"smallint", "0|1|-1", NULL}, \
        {"boolean", "true|false", NULL}, {"numeric(12,4)", "0|1|-1|10000|0.0001|-0.0001|1.5", NULL},              \
        {"double precision", FLOATS, NULL}, {"real", FLOATS, NULL}, {"text", TEXTS, NULL},                        \
        {"varchar(9)", TEXTS, NULL}, {"timestamp", TIMES, NULL},                                                  \
        {"timestamptz", TIMES "|'2000-01-01 09:00:00+09'", NULL},                                                 \
        {"date", "'2000-01-01'|'2000-01-02'|'1900-03-01'|'infinity'|'-infinity'", NULL},                          \
        {"time", "'00:00'|'01:11:34.967297'|'23:59:59.999999'", NULL},                                            \
        {"interval", "'1 day'|'-1 day'|'1 second'|'2 months'", NULL},                                             \
    {                                                                                                             \
        "uuid", "'00000000-0000-0000-0000-000000000000'|'00000000-0000-0000-0000-000000000001'", NULL             \
    }

static const Pool POSTGRES_POOLS[] = {
    SHARED_POOLS,
    {"numeric", "0|0.00|1|1.0|-1.0|10000|0.0001|1e30|'NaN'|'Infinity'|'-Infinity'", NULL},
    {"char(3)", "''|'a'|'a '|'A'", NULL},
    {"bytea", "''|'\\x00'|'\\x0000'|'\\xff'", NULL},
    {"jsonb",
     "'null'|'{}'|'[]'|'{\"a\":1,\"b\":2}'|'{\"b\":2, \"a\":1}'|'{\"a\":2,\"b\":1}'|'\"1\"'|'1'|'1.0'|'\"1.0\"'|'10'",
     NULL},
    {"json", "'null'|'{}'|'{\"a\":1,\"b\":2}'|'{\"b\":2, \"a\":1}'|'[1,2]'|'[2,1]'", "jsonb"},
    {"text[]", "'{}'|'{NULL}'|'{\"NULL\"}'|'{a,b}'|'{\"a,b\"}'|'{b,a}'", NULL},
    {"bigint[]", "'{}'|'{1}'|'{4294967296}'|'{1,2}'|'{{1,2}}'", NULL},
    {"inet", "'192.0.2.1'|'192.0.2.1/24'|'2001:db8::1'", NULL},
    {"money", "'1'|'-1'|'0'", NULL},
    {"int4range", "'empty'|'[1,3)'|'[1,2]'|'[1,4)'", NULL},
    {"varbit", "''|'0'|'00'|'1'", NULL},
    {"point", "'(1,2)'|'(2,1)'", "text"},
    {"xml", "'<a/>'|'<b/>'", "text"},
    {0},
};
static const Pool DUCKDB_POOLS[] = {
    SHARED_POOLS,
    {"hugeint", "0|1|18446744073709551616|18446744073709551617|-1", NULL},
    {"blob", "''|'\\x00'|'\\x00\\x00'|'\\xFF'", NULL},
    {"text[]", "[]|[null]|['NULL']|['a','b']|['a, b']", NULL},
    {"struct(a text, b text)", "row('a', null)|row(null, 'a')|row(null, null)|row('a', 'NULL')", NULL},
    {0},
};
static const Pool SQLITE_POOLS[] = {
    {"integer", INTEGERS "|'a'|1.5", NULL},
    {"real", "0.0|1|-1|0.1|0.10000000000000002|9e999|-9e999", NULL},
    {"text", TEXTS, NULL},
    {"", "1|1.0|'1'|x'31'|''|x''|0", NULL},
    {0},
};

static const Pool *pools_of(const Db *db)
{
    return test_speaks(db, "postgres") ? POSTGRES_POOLS : test_speaks(db, "duckdb") ? DUCKDB_POOLS : SQLITE_POOLS;
}

static Strings values_of(const Pool *pool)
{
    return strings_split(test_arena(), arena_printf(test_arena(), "null|%s", pool->values), '|');
}

static const char *typed(const Db *db, const Pool *pool, const char *value)
{
    return test_speaks(db, "sqlite") ? value : arena_printf(test_arena(), "cast(%s as %s)", value, pool->type);
}

static void fill(Db *db, const char *table, const char *columns, Strings rows)
{
    test_run(db, arena_printf(test_arena(), "drop table if exists %s; create table %s (%s)", table, table, columns));
    if (rows.count) {
        test_run(db, arena_printf(test_arena(), "insert into %s values (%s)", table,
                                  strings_join(test_arena(), rows, "), (")));
    }
}

/* SQLite has no EXCEPT ALL, so copies are numbered there. */
static int64_t except_all(Db *db, const char *columns, const char *from, const char *less)
{
    bool numbered = test_speaks(db, "sqlite");
    const char *list =
        numbered ? arena_printf(test_arena(), "%s, row_number() over (partition by %s)", columns, columns) : columns;
    int64_t count = 0;
    cr_assert(text_to_integer(test_ask(db, "select count(*) from (select %s from %s except %s select %s from %s) as d",
                                       list, from, numbered ? "" : "all", list, less),
                              &count));
    return count;
}

static void expect_agreement(Db *db, const char *columns, const char *key, const char *label)
{
    int64_t legacy = except_all(db, columns, "legacy", "microbatch");
    int64_t microbatch = except_all(db, columns, "microbatch", "legacy");
    for (int exact = 0; exact < 2; exact++) {
        Error err;
        ComparePlan plan;
        ModelReport model = {0};
        CompareOptions options = {
            .event_time = "t", .key = strings_split(test_arena(), key, ','), .samples = 3, .exact = exact};
        assert_ok(compare_plan(test_arena(), db, "legacy", "microbatch", &options, &plan, &err));
        assert_ok(compare_run(test_arena(), db, &plan, &model, &err));
        const Comparison *found = model.comparison;
        cr_expect(found->only_in_legacy == legacy && found->only_in_microbatch == microbatch,
                  "%s, exact %d: %" PRId64 " and %" PRId64 ", but EXCEPT ALL gives %" PRId64 " and %" PRId64, label,
                  exact, found->only_in_legacy, found->only_in_microbatch, legacy, microbatch);
        cr_expect_eq(model.verdict, legacy || microbatch ? VERDICT_DIFFERENT : VERDICT_IDENTICAL, "%s", label);
        const char *again = compare_difference_query(db_sql(db, test_arena()), &plan, found);
        expect_text(test_ask(db, "select coalesce(sum(abs(bp_surplus)), 0) from (%s) as d", again),
                    arena_printf(test_arena(), "%" PRId64, legacy + microbatch));
    }
}

static const char *oracle_column(const Pool *pool, const char *name)
{
    return pool->oracle ? arena_printf(test_arena(), "cast(%s as %s)", name, pool->oracle) : name;
}

/* Each pair of values has a day to itself, so nothing but the digest can send the comparison there. It has a second
 * day on which two rows swap the values, and a third with two copies of each. */
TestEachEngine(compare_property, tells_every_pair_of_values_apart)
{
    Db *db = test_engine(engine);
    for (const Pool *pool = pools_of(db); pool->type; pool++) {
        Strings values = values_of(pool);
        Strings sides[2] = {0};
        Instant day = instant_of(2020, 1, 1, 0, 0, 0);
        for (size_t i = 0; i < values.count; i++) {
            for (size_t k = i; k < values.count; k++, day += 3 * DAY) {
                const char *pair[] = {typed(db, pool, values.items[i]), typed(db, pool, values.items[k])};
                for (size_t side = 0; side < 2; side++) {
                    const struct {
                        int days, id;
                        size_t value;
                    } rows[] = {{0, 1, side}, {1, 1, side}, {1, 2, !side}, {2, 1, side}, {2, 1, side}};
                    for (size_t r = 0; r < COUNT_OF(rows); r++) {
                        strings_addf(test_arena(), &sides[side], "'%s', %d, %s",
                                     instant_date(test_arena(), day + rows[r].days * DAY), rows[r].id,
                                     pair[rows[r].value]);
                    }
                }
            }
        }
        const char *columns = arena_printf(test_arena(), "t date, id integer, v %s", pool->type);
        fill(db, "legacy", columns, sides[0]);
        fill(db, "microbatch", columns, sides[1]);
        expect_agreement(db, arena_printf(test_arena(), "t, id, %s", oracle_column(pool, "v")), "", pool->type);
    }
}

enum {
    WIDTH = 4,
    ROUNDS = 25
};

typedef struct {
    const char *cells[WIDTH + 1];
} Row;

static const char *random_cell(Dice *dice, const Db *db, const Pool *pool)
{
    Strings values = values_of(pool);
    return typed(db, pool, values.items[dice_below(dice, values.count)]);
}

static void add_row(Strings *rows, Row row)
{
    Strings cells = {.items = row.cells, .count = WIDTH + 1};
    LIST_PUSH(test_arena(), rows, strings_join(test_arena(), cells, ", "));
}

/* Microbatch loses, repeats and changes a few rows, and swaps the values of two columns of one type. */
static void random_tables(Dice *dice, Db *db, const Pool *const *pools, Strings sides[2])
{
    size_t rarity = 4 + dice_below(dice, 100);
    for (size_t count = dice_below(dice, 40); count > 0; count--) {
        Row row;
        for (size_t i = 0; i <= WIDTH; i++) {
            row.cells[i] = random_cell(dice, db, pools[i]);
        }
        for (size_t copies = 1 + !dice_below(dice, 4); copies > 0; copies--) {
            add_row(&sides[0], row);
            Row other = row;
            size_t fault = dice_below(dice, rarity);
            size_t column = dice_below(dice, WIDTH + 1);
            if (fault == 2) {
                other.cells[column] = random_cell(dice, db, pools[column]);
            } else if (fault == 3) {
                other.cells[1] = row.cells[2];
                other.cells[2] = row.cells[1];
            }
            for (size_t written = fault == 0 ? 0 : fault == 1 ? 3 : 1; written > 0; written--) {
                add_row(&sides[1], other);
            }
        }
    }
}

TestEachEngine(compare_property, agrees_with_except_all_on_random_tables)
{
    static const Pool CLOCKS[] = {
        {"timestamp",
         "'2025-03-01 00:00:00'|'2025-03-01 23:59:59.999999'|'2025-03-02 00:00:00'|'1969-12-31 23:59:59.5'|'2025-03-09 "
         "12:00:00'",
         NULL},
        {"date", "'2025-03-01'|'2025-03-02'|'2025-03-04'|'0001-01-01'|'9999-12-31'", NULL},
        {"timestamptz",
         "'2025-03-01 23:30:00-05'|'2025-03-02 04:30:00+00'|'2025-03-01 12:00:00+00'|'infinity'|'-infinity'", NULL},
    };
    Db *db = test_engine(engine);
    size_t kinds = 0;
    while (pools_of(db)[kinds].type) {
        kinds++;
    }
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        Dice dice = {seed};
        const Pool *pools[WIDTH + 1] = {&CLOCKS[seed % (test_speaks(db, "sqlite") ? 2 : 3)]};
        Text definition = {.arena = test_arena()};
        Text columns = {.arena = test_arena()};
        text_addf(&definition, "t %s", pools[0]->type);
        text_add(&columns, "t");
        for (size_t i = 1; i <= WIDTH; i++) {
            pools[i] = i == 2 ? pools[1] : &pools_of(db)[dice_below(&dice, kinds)];
            text_addf(&definition, ", v%zu %s", i, pools[i]->type);
            text_addf(&columns, ", %s", oracle_column(pools[i], arena_printf(test_arena(), "v%zu", i)));
        }
        Strings sides[2] = {0};
        random_tables(&dice, db, pools, sides);
        fill(db, "legacy", text_string(&definition), sides[0]);
        fill(db, "microbatch", text_string(&definition), sides[1]);
        expect_agreement(db, text_string(&columns), seed % 2 ? "v3" : "",
                         arena_printf(test_arena(), "seed %" PRIu64 " (%s)", seed, text_string(&definition)));
    }
}
