/* Each tolerance against arithmetic in C, for every pair of values on and beside its edge. */
#include "checks/compare/sql.h"
#include "tests/support/dice.h"
#include "tests/support/engines.h"

#include <inttypes.h>

__extension__ typedef __int128 Wide;

/* A value that is not `ordinary` agrees only with itself. */
typedef struct {
    const char *sql;
    bool ordinary;
    Wide units;
} Value;
typedef LIST(Value) Values;

/* Values agree up to `units` apart, or up to units / per of the larger. */
typedef struct {
    Tolerance tolerance;
    Wide units;
    Wide per;
} Rule;

static Wide magnitude(Wide number)
{
    return number < 0 ? -number : number;
}

static bool agree(Value a, Value b, Rule rule)
{
    if (!a.ordinary || !b.ordinary) {
        return text_equal(a.sql, b.sql);
    }
    Wide gap = magnitude(a.units - b.units);
    Wide larger = magnitude(a.units) > magnitude(b.units) ? magnitude(a.units) : magnitude(b.units);
    return rule.per ? gap * rule.per <= larger * rule.units : gap <= rule.units;
}

static void add_special(Values *values, const char *list)
{
    Strings items = strings_split(test_arena(), list, '|');
    for (size_t i = 0; i < items.count; i++) {
        LIST_PUSH(test_arena(), values, (Value){.sql = items.items[i]});
    }
}

/* Each pair has an id of its own. In a second column every row differs a little, so that equal values are judged too.
 */
static void load_pairs(Db *db, const char *type, Values values)
{
    Arena *arena = test_arena();
    for (int side = 0; side < 2; side++) {
        const char *table = side ? "microbatch" : "legacy";
        Strings rows = {0};
        for (size_t id = 0; id < values.count * values.count; id++) {
            const char *value = values.items[side ? id % values.count : id / values.count].sql;
            strings_addf(arena, &rows, "(%zu, %s, %d)", id,
                         test_speaks(db, "sqlite") ? value : arena_printf(arena, "cast(%s as %s)", value, type), side);
        }
        test_run(db, arena_printf(arena,
                                  "drop table if exists %s; create table %s (id integer, v %s, n integer);"
                                  "insert into %s values %s",
                                  table, table, type, table, strings_join(arena, rows, ", ")));
    }
}

static void expect_rule(Db *db, const char *type, Values values, Rule rule, const char *event_time)
{
    Arena *arena = test_arena();
    Error err;
    ComparePlan plan;
    ModelReport model = {0};
    CompareOptions options = {
        .event_time = event_time, .timeless = !event_time, .key = strings_split(arena, "id", ',')};
    rule.tolerance.column = "v";
    LIST_PUSH(arena, &options.tolerances, rule.tolerance);
    LIST_PUSH(arena, &options.tolerances, (Tolerance){"n", .amount = 1});
    assert_ok(compare_plan(arena, db, "legacy", "microbatch", &options, &plan, &err));
    assert_ok(compare_run(arena, db, &plan, &model, &err));
    const char *difference = compare_difference_query(db_sql(db, arena), &plan, model.comparison);
    Strings found =
        strings_split(arena, test_ask(db, "select c0 from (%s) as d where bp_surplus > 0", difference), '\n');
    int64_t expected = 0;
    for (size_t id = 0; id < values.count * values.count; id++) {
        Value a = values.items[id / values.count];
        Value b = values.items[id % values.count];
        bool differs = !agree(a, b, rule);
        expected += differs;
        cr_expect_eq(strings_contain(found, arena_printf(arena, "%zu", id)), differs, "%s, %s: %s and %s must %s", type,
                     model.scope.items[0].text, a.sql, b.sql, differs ? "differ" : "agree");
    }
    cr_expect_eq(model.comparison->only_in_legacy, expected, "%s", type);
    cr_expect_eq(model.comparison->only_in_microbatch, expected, "%s", type);
    cr_expect_eq(model.comparison->columns.items[1].changed_rows, expected, "%s", type);
}

static const Rule SHARES[] = {
    {{.relative = true, .amount = 0.001}, 1, 1000},
    {{.relative = true, .amount = 0.7 / 100}, 7, 1000},
    {{.relative = true, .amount = 1e-9}, 1, 1000000000},
    {{.relative = true, .amount = 0.999}, 999, 1000},
};

static void add_number(Values *values, int64_t units, bool in_cents)
{
    Wide size = magnitude(units);
    const char *sql = in_cents ? arena_printf(test_arena(), "%s%" PRId64 ".%02d", units < 0 ? "-" : "",
                                              (int64_t)(size / 100), (int)(size % 100))
                               : arena_printf(test_arena(), "%" PRId64, units);
    LIST_PUSH(test_arena(), values, (Value){arena_printf(test_arena(), "'%s'", sql), true, units});
}

/* With the last value that agrees and the first that does not, and all three negated. */
static void add_edge(Values *values, int64_t units, Rule rule, bool in_cents)
{
    int64_t edge = units - (int64_t)(rule.per ? units * rule.units / rule.per : rule.units);
    for (int sign = -1; sign <= 1; sign += 2) {
        add_number(values, sign * units, in_cents);
        add_number(values, sign * edge, in_cents);
        add_number(values, sign * (edge - 1), in_cents);
    }
}

static void expect_exact_numbers(Db *db, const char *type, Rule rule, Dice *dice)
{
    bool in_cents = !text_equal(type, "bigint");
    Values values = {0};
    add_special(&values, text_equal(type, "numeric") ? "null|'NaN'|'Infinity'|'-Infinity'" : "null");
    add_number(&values, 0, in_cents);
    add_number(&values, in_cents ? -1 : INT64_MIN, in_cents);
    add_edge(&values, in_cents ? INT64_C(999999999999999999) : INT64_MAX, rule, in_cents);
    add_edge(&values, 1000 * (1 + (int64_t)dice_below(dice, 1000000)), rule, in_cents);
    load_pairs(db, type, values);
    expect_rule(db, type, values, rule, NULL);
}

TestEachEngine(compare_property, holds_integers_and_decimals_to_their_tolerance_exactly)
{
    Db *db = test_engine(engine);
    Dice dice = {1};
    for (size_t i = 0; i < COUNT_OF(SHARES); i++) {
        expect_exact_numbers(db, "bigint", SHARES[i], &dice);
        if (!test_speaks(db, "sqlite")) {
            expect_exact_numbers(db, "numeric(18,2)", SHARES[i], &dice);
        }
    }
    expect_exact_numbers(db, "bigint", (Rule){{.amount = 2000000}, 2000000, 0}, &dice);
    if (!test_speaks(db, "sqlite")) {
        expect_exact_numbers(db, "numeric(18,2)", (Rule){{.amount = 0.07}, 7, 0}, &dice);
    }
    if (test_speaks(db, "postgres")) {
        expect_exact_numbers(db, "numeric", SHARES[0], &dice);
    }
}

TestEachEngine(compare_property, holds_floats_to_their_tolerance)
{
    Db *db = test_engine(engine);
    const Rule rules[] = {SHARES[0], SHARES[2], SHARES[3], {{.amount = 5000}, 5000, 0}};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        Values values = {0};
        add_special(&values,
                    test_speaks(db, "sqlite") ? "null|9e999|-9e999|'text'" : "null|'NaN'|'Infinity'|'-Infinity'");
        add_special(&values, "'1.7e308'|'-1.7e308'");
        if (rules[i].per) {
            add_special(&values, "'5e-324'|'1e-310'");
        }
        add_number(&values, 0, false);
        /* One unit is more than a millionth of the tolerance. */
        add_edge(&values, rules[i].per > 1000 ? INT64_C(5000000000000) : 100000, rules[i], false);
        load_pairs(db, "double precision", values);
        expect_rule(db, "double precision", values, rules[i], NULL);
    }
}

static Values times_around(const Db *db, int64_t duration, int64_t step)
{
    const Instant starts[] = {instant_of(2025, 3, 2, 0, 0, 0) - step, -step, instant_of(9999, 12, 1, 0, 0, 0),
                              instant_of(1, 1, 2, 0, 0, 0)};
    Values values = {0};
    add_special(&values, test_speaks(db, "sqlite") ? "null" : "null|'infinity'|'-infinity'");
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        const int64_t offsets[] = {0, duration / step * step, duration / step * step + step};
        for (size_t k = 0; k < COUNT_OF(offsets); k++) {
            Instant time = starts[i] + offsets[k];
            LIST_PUSH(test_arena(), &values,
                      (Value){arena_printf(test_arena(), "'%s%s'", instant_plain(test_arena(), time),
                                           step < DAY ? "+00" : ""),
                              true, time});
        }
    }
    return values;
}

TestEachEngine(compare_property, holds_times_to_their_tolerance_also_across_midnight)
{
    static const char *const TYPES[] = {"timestamp", "timestamptz", "date"};
    static const int64_t DURATIONS[] = {SECOND / 4, 2 * SECOND, 36 * HOUR};
    Db *db = test_engine(engine);
    for (size_t t = 0; t < COUNT_OF(TYPES); t++) {
        for (size_t d = 0; d < COUNT_OF(DURATIONS); d++) {
            Rule rule = {{.of_times = true, .duration = DURATIONS[d]}, DURATIONS[d], 0};
            Values values = times_around(db, DURATIONS[d], text_equal(TYPES[t], "date") ? DAY : 1);
            load_pairs(db, TYPES[t], values);
            expect_rule(db, TYPES[t], values, rule, NULL);
            expect_rule(db, TYPES[t], values, rule, "v");
        }
    }
}

Test(compare_property, holds_nanoseconds_to_their_tolerance_on_duckdb)
{
    Db *db = test_engine(ENGINE_DUCKDB);
    Values values = {0};
    for (int nanoseconds = 0; nanoseconds < 1003; nanoseconds += nanoseconds == 1 ? 999 : 1) {
        LIST_PUSH(test_arena(), &values,
                  (Value){arena_printf(test_arena(), "'2025-03-01 10:00:00.%09d'", nanoseconds), true, nanoseconds});
    }
    load_pairs(db, "timestamp_ns", values);
    expect_rule(db, "timestamp_ns", values, (Rule){{.of_times = true, .duration = 1}, 1000, 0}, NULL);
    arena_release(test_arena());
}
