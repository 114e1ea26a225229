#include "checks/diagnose/orders.h"

#include "checks/diagnose/origin.h"

#include <math.h>

/* A sort that is not stable breaks a tie by chance, so one more order shows a given tie only every other time. */
enum {
    ORDERS_AT_ONCE = 2, /* one and its reverse */
    ORDERS_WITHOUT_NEWS = 8,
    MOST_ORDERS = 24
};

/* The noise of a sum of 4-byte floats stays below this share of it. */
#define LARGEST_NOISE 1e-4

static Lab *lab_of(const Orders *orders)
{
    return orders->diagnosis->lab;
}

static Expressions picked(Arena *arena, Expressions values, ColumnIndexes indexes)
{
    Expressions some = {0};
    for (size_t i = 0; i < indexes.count; i++) {
        LIST_PUSH(arena, &some, values.items[indexes.items[i]]);
    }
    return some;
}

static Expressions own_values(const Orders *orders)
{
    return ledger_values(&orders->diagnosis->ledger, SIDE_BOTH);
}

static const char *group_id(const Orders *orders, Expressions values)
{
    return sql_row_id(lab_of(orders)->sql, picked(lab_of(orders)->arena, values, orders->steady));
}

static const char *all_moved(const Orders *orders)
{
    return lab_text(lab_of(orders), "(%s) as t", strings_join(lab_of(orders)->arena, orders->moved, " union all "));
}

static const char *rows_of(Diagnosis *diagnosis, const Suspect *suspect, const char *table, int sign)
{
    Lab *lab = diagnosis->lab;
    Expressions values = ledger_values(&diagnosis->ledger, suspect_shape_of(diagnosis, suspect, table));
    Text query = {.arena = lab->arena};
    text_add(&query, "select ");
    for (size_t i = 0; i < diagnosis->ledger.identity.count; i++) {
        size_t index = diagnosis->ledger.identity.items[i];
        text_addf(&query, "%s as c%zu, ", values.items[index].sql, index);
    }
    text_addf(&query, "%d as bp_side from %s", sign, table);
    return text_string(&query);
}

static const char *built_in_order(Lab *lab, const Suspect *suspect, int64_t order)
{
    Variant variant =
        variant_with_other(lab, lab_as_written(lab, suspect->variant.version), (Edit){EDIT_REORDERED, .number = order});
    return lab_unbatched(lab, &variant, NULL).sql;
}

/* Whether this order changes the suspect's result. */
static bool add_order(Orders *orders, const Suspect *suspect, int64_t order)
{
    Diagnosis *diagnosis = orders->diagnosis;
    Lab *lab = diagnosis->lab;

    Strings names = {0};
    for (size_t i = 0; i < diagnosis->ledger.identity.count; i++) {
        strings_addf(lab->arena, &names, "c%zu", diagnosis->ledger.identity.items[i]);
    }
    const char *columns = strings_join(lab->arena, names, ", ");
    Built moved =
        lab_table(lab, "moved",
                  lab_text(lab,
                           "select %s, sum(bp_side) as bp_surplus from (%s union all %s) as t group by %s "
                           "having sum(bp_side) <> 0",
                           columns, rows_of(diagnosis, suspect, suspect_reference_table(diagnosis, suspect), 1),
                           rows_of(diagnosis, suspect, built_in_order(lab, suspect, order), -1), columns));
    if (!lab_query(lab, lab_text(lab, "select 1 from %s limit 1", moved.sql)).count) {
        return false;
    }
    strings_addf(lab->arena, &orders->moved, "select m.*, %zu as bp_order from %s as m", orders->moved.count,
                 moved.sql);
    orders->side = orders->side && orders->side != suspect->shape ? SIDE_BOTH : suspect->shape;
    return true;
}

/* The groups of rows in which some order changes these values. */
static const char *groups_moving(const Orders *orders, const char *selected, Expressions values)
{
    Lab *lab = lab_of(orders);
    return lab_text(
        lab,
        "select bp_group from (select bp_order, %s as bp_group, %s as bp_row, bp_surplus from %s) as t group "
        "by bp_order, bp_group, bp_row having sum(bp_surplus) <> 0",
        selected, sql_row_id(lab->sql, values), all_moved(orders));
}

static bool orders_agree_on(const Orders *orders, Expressions values)
{
    return !lab_query(lab_of(orders), lab_text(lab_of(orders), "%s limit 1", groups_moving(orders, "0", values))).count;
}

static bool agree_beside_steady(const Orders *orders, Expression value)
{
    Expressions values = picked(lab_of(orders)->arena, own_values(orders), orders->steady);
    LIST_PUSH(lab_of(orders)->arena, &values, value);
    return orders_agree_on(orders, values);
}

/* What a list keeps in any order: its length, and how often it has each of the commonest characters. */
static Expression letters_of(Sql sql, Expression value)
{
    const char *text = sql_to_text(sql, value.sql, &value.column);
    Expressions counts = {0};
    for (const char *letter = " ,;|0123456789aeinorst"; *letter; letter++) {
        const char *without = arena_printf(sql.arena, "length(replace(%s, '%c', ''))", text, *letter);
        LIST_PUSH(sql.arena, &counts,
                  (Expression){sql_to_integer(sql, without), {.type = "bigint", .kind = KIND_INTEGER}});
    }
    return (Expression){sql_row_id(sql, counts), {.type = "text", .kind = KIND_TEXT}};
}

/* 0 where the order changes more than the last digits. */
static double grain_of(const Orders *orders, Expression value)
{
    Lab *lab = lab_of(orders);
    const char *number = sql_to_float(lab->sql, value.sql);
    Rows rows = lab_query(
        lab,
        lab_text(lab,
                 "select max(bp_noise), max(bp_size) from (select max(bp_x) - min(bp_x) as bp_noise, max(abs(bp_x)) "
                 "as bp_size from (select bp_order, %s as bp_group, %s as bp_x from %s) as t group by bp_order, "
                 "bp_group) as t",
                 group_id(orders, own_values(orders)), number, all_moved(orders)));
    double noise = rows.count ? rows_real(&rows, 0, 0) : 0;
    double size = rows.count ? rows_real(&rows, 0, 1) : 0;
    if (!(noise > 0 && noise <= size * LARGEST_NOISE)) {
        return 0;
    }
    return pow(10, ceil(log10(noise * (noise > size * 1e-9 ? 1e1 : 1e4))));
}

static Sway sway_of(const Orders *orders, size_t index, const char *query)
{
    Sql sql = lab_of(orders)->sql;
    Expression value = own_values(orders).items[index];
    const char *name = orders->diagnosis->ledger.plan->shared.items[index].legacy.name;
    OriginKind origin = origin_of_order_within(sql, query, name).kind;
    ColumnKind kind = value.column.kind;
    double grain = origin == ORIGIN_SUM && (kind == KIND_FLOAT || kind == KIND_DECIMAL || kind == KIND_UNTYPED)
                       ? grain_of(orders, value)
                       : 0;
    if (grain > 0) {
        return (Sway){SWAY_DIGITS, grain, grain};
    }
    return (Sway){.kind = origin == ORIGIN_LIST && agree_beside_steady(orders, letters_of(sql, value)) ? SWAY_ITEMS
                                                                                                       : SWAY_VALUE};
}

/* Takes in each column on which all orders agree, together with those before it. The key goes first: a numbering keeps
 * its values, and only gives them to other rows. */
static void sort_columns(Orders *orders, const char *query)
{
    const Ledger *ledger = &orders->diagnosis->ledger;
    Arena *arena = lab_of(orders)->arena;
    orders->sways = ARENA_ARRAY(arena, Sway, ledger->plan->shared.count);
    orders->steady = (ColumnIndexes){0};
    for (int of_key = 1; of_key >= 0; of_key--) {
        for (size_t i = 0; i < ledger->identity.count; i++) {
            size_t index = ledger->identity.items[i];
            if (column_indexes_contain(ledger->key, index) != of_key) {
                continue;
            }
            if (agree_beside_steady(orders, own_values(orders).items[index])) {
                LIST_PUSH(arena, &orders->steady, index);
            } else {
                orders->sways[index].kind = SWAY_VALUE;
            }
        }
    }
    for (size_t i = 0; orders->steady.count && i < ledger->plan->shared.count; i++) {
        orders->sways[i] = orders->sways[i].kind ? sway_of(orders, i, query) : orders->sways[i];
    }
}

static Expressions swaying_values(const Orders *orders)
{
    Expressions all = own_values(orders);
    Expressions values = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (orders->sways[i].kind == SWAY_VALUE) {
            LIST_PUSH(lab_of(orders)->arena, &values, all.items[i]);
        }
    }
    return values;
}

static const char *swaying_groups(const Orders *orders)
{
    return groups_moving(orders, group_id(orders, own_values(orders)), swaying_values(orders));
}

/* The groups of the ledger that have as many rows on both sides, and `condition` of them. */
static const char *paired_groups(const Orders *orders, const char *condition)
{
    Lab *lab = lab_of(orders);
    return lab_text(lab,
                    "select bp_group from (select d.*, %s as bp_group from %s as d) as t group by bp_group having "
                    "sum(bp_surplus) = 0%s",
                    group_id(orders, own_values(orders)), orders->diagnosis->ledger.differences.sql, condition);
}

/* Those that no order has changed so far, so that their difference may have another cause. */
static const char *contested_groups(const Orders *orders)
{
    return lab_text(lab_of(orders), "select bp_group from (%s) as p where bp_group not in (%s)",
                    paired_groups(orders, ""), swaying_groups(orders));
}

/* How many differing rows a further order might yet show to sway. */
static int64_t count_undecided(const Orders *orders)
{
    Lab *lab = lab_of(orders);
    if (!orders->steady.count) {
        return ledger_count(&orders->diagnosis->ledger,
                            amount_where(lab, lab_text(lab, "not %s", orders_decide_on(orders)), "bp_open"));
    }
    if (!swaying_values(orders).count) {
        return 0;
    }
    return lab_integer(lab, lab_text(lab, "select count(*) from (%s) as t", contested_groups(orders)));
}

static void try_suspect(Orders *orders, const Suspect *suspect)
{
    Lab *lab = lab_of(orders);
    const char *query = suspect_whole_query(orders->diagnosis, suspect, NULL);
    OriginKind origin = origin_of_order(lab->sql, query, NULL).kind;
    if (!origin && !origin_across_rows(lab->sql, query, (Strings){0}).kind) {
        return; /* each of its rows is made from one row of each input */
    }
    int64_t patience = origin == ORIGIN_PICK || origin == ORIGIN_LIST ? ORDERS_WITHOUT_NEWS : ORDERS_AT_ONCE;
    int64_t undecided = INT64_MAX;
    for (int64_t order = 0, until = patience; order < until && order < MOST_ORDERS && !lab->failed;) {
        bool moved = false;
        for (int i = 0; i < ORDERS_AT_ONCE; i++) {
            moved = add_order(orders, suspect, order++) || moved;
        }
        if (!moved) {
            continue;
        }
        sort_columns(orders, query);
        int64_t left = count_undecided(orders);
        if (left < undecided) {
            until = left ? order + ORDERS_WITHOUT_NEWS : (int64_t)2 * ORDERS_AT_ONCE;
        }
        undecided = left;
    }
}

/* The next power of ten above ten times the largest difference that was seen. */
static void measure_tolerance(const Orders *orders, size_t index)
{
    Lab *lab = lab_of(orders);
    Sway *sway = &orders->sways[index];
    const char *number = sql_to_float(lab->sql, lab_text(lab, "c%zu", index));
    Rows rows =
        lab_query(lab, lab_text(lab,
                                "select max(bp_gap) from (select max(%s) - min(%s) as bp_gap from (select d.*, %s "
                                "as bp_group from %s as d) as t group by bp_group) as t where bp_gap <= %.1e",
                                number, number, group_id(orders, own_values(orders)),
                                orders->diagnosis->ledger.differences.sql, sway->grain));
    double gap = rows.count ? rows_real(&rows, 0, 0) : 0;
    sway->tolerance = gap > 0 ? fmin(sway->grain, pow(10, ceil(log10(10 * gap)))) : sway->grain;
}

const Orders *orders_try(Diagnosis *diagnosis)
{
    Lab *lab = diagnosis->lab;
    Orders *orders = ARENA_NEW(lab->arena, Orders);
    orders->diagnosis = diagnosis;
    try_suspect(orders, &diagnosis->legacy);
    if (lab_same_query(lab)) {
        orders->side = orders->side ? SIDE_BOTH : SIDE_UNKNOWN;
    } else {
        try_suspect(orders, &diagnosis->microbatch);
    }
    if (!orders->steady.count) {
        return orders;
    }
    Text close = {.arena = lab->arena};
    for (size_t i = 0; i < diagnosis->ledger.plan->shared.count; i++) {
        const char *number = sql_to_float(lab->sql, lab_text(lab, "c%zu", i));
        if (orders->sways[i].kind == SWAY_DIGITS) {
            measure_tolerance(orders, i);
            text_addf(&close, " and (count(c%zu) = 0 or count(c%zu) = count(*) and max(%s) - min(%s) <= %.1e)", i, i,
                      number, number, orders->sways[i].grain);
        }
    }
    orders->close = close.length ? lab_table(lab, "close", paired_groups(orders, text_string(&close))).sql : NULL;
    orders->contested = swaying_values(orders).count ? lab_table(lab, "contested", contested_groups(orders)).sql : NULL;
    return orders;
}

/* Each row of the builds in these orders, by its steady and its picked columns. */
static void add_builds(const Orders *orders, const Suspect *suspect, Window numbers, int part, Strings *parts)
{
    Lab *lab = lab_of(orders);
    Expressions all = ledger_values(&orders->diagnosis->ledger, suspect->shape);
    Expressions values = picked(lab->arena, all, orders->steady);
    for (size_t i = 0; i < all.count; i++) {
        if (orders->sways[i].kind == SWAY_VALUE) {
            LIST_PUSH(lab->arena, &values, all.items[i]);
        }
    }
    for (int64_t order = numbers.start; order < numbers.end; order++) {
        strings_addf(lab->arena, parts, "select %s as bp_group, %s as bp_row, %d as bp_part from %s",
                     group_id(orders, all), sql_row_id(lab->sql, values), part, built_in_order(lab, suspect, order));
    }
}

/* Takes the rows that the suspect gives in each of two sets of orders. By chance, some are missing from its further
 * orders. If far more are missing from the other version's, that one cannot give them. */
static bool gives_what_other_cannot(const Orders *orders, const Suspect *suspect)
{
    enum {
        SET = 4,
        LEAST_EXCESS = 5
    };
    Lab *lab = lab_of(orders);
    const Window further = {(int64_t)2 * SET, MOST_ORDERS};
    Strings parts = {0};
    add_builds(orders, suspect, (Window){0, SET}, 0, &parts);
    add_builds(orders, suspect, (Window){SET, further.start}, 1, &parts);
    add_builds(orders, suspect, further, 2, &parts);
    add_builds(orders, suspect_other(orders->diagnosis, suspect), further, 3, &parts);
    Strings seen = {0};
    for (int part = 0; part < 4; part++) {
        strings_addf(lab->arena, &seen, "max(case when bp_part = %d then 1 else 0 end) as bp_in%d", part, part);
    }
    Rows missing = lab_query(
        lab, lab_text(lab,
                      "select sum(1 - bp_in2), sum(1 - bp_in3) from (select %s from (%s) as t where bp_group in (%s) "
                      "group by bp_row) as t where bp_in0 = 1 and bp_in1 = 1",
                      strings_join(lab->arena, seen, ", "), strings_join(lab->arena, parts, " union all "),
                      paired_groups(orders, "")));
    return missing.count && rows_integer(&missing, 0, 1) > 2 * rows_integer(&missing, 0, 0) + LEAST_EXCESS;
}

bool orders_show_other_logic(const Orders *orders)
{
    const Diagnosis *diagnosis = orders->diagnosis;
    /* Where only one has ties, the other may have broken them on purpose, and then gives just one of its rows. */
    return orders->contested && orders->side == SIDE_BOTH && diagnosis->severity == SEVERITY_ERROR &&
           !lab_same_query(diagnosis->lab) &&
           (gives_what_other_cannot(orders, &diagnosis->legacy) ||
            gives_what_other_cannot(orders, &diagnosis->microbatch));
}

static const char *id_of(Sql sql, Expression value)
{
    return sql_row_id(sql, (Expressions){&value, 1, 0});
}

static Expression by_group(Sql sql, const char *group, const char *table, const char *inside, const char *outside)
{
    return (Expression){arena_printf(sql.arena, "case when %s in (select bp_group from %s) then %s else %s end", group,
                                     table, inside, outside),
                        {.type = "text", .kind = KIND_TEXT}};
}

static const char *blurred_id(const void *context, Expressions values)
{
    const Orders *orders = context;
    Sql sql = lab_of(orders)->sql;
    const char *group = group_id(orders, values);
    Expressions blurred = picked(sql.arena, values, orders->diagnosis->ledger.identity);
    for (size_t i = 0; i < blurred.count; i++) {
        Sway sway = orders->sways[orders->diagnosis->ledger.identity.items[i]];
        Expression *value = &blurred.items[i];
        if (sway.kind == SWAY_DIGITS) { /* sums of round amounts would lie on the very edge between two grains */
            value->sql =
                arena_printf(sql.arena, "round(%s / %.1e + 0.118) + 0", sql_to_float(sql, value->sql), sway.grain);
            value->column = (Column){.type = "double precision", .kind = KIND_FLOAT};
            *value = by_group(sql, group, orders->close, "''", id_of(sql, *value));
        } else if (sway.kind == SWAY_ITEMS) {
            *value = letters_of(sql, *value);
        } else if (sway.kind == SWAY_VALUE) {
            *value = by_group(sql, group, orders->contested, id_of(sql, *value), "''");
        }
    }
    return sql_row_id(sql, blurred);
}

Likeness orders_likeness(const Orders *orders)
{
    return (Likeness){blurred_id, orders};
}

const char *orders_decide_on(const Orders *orders)
{
    Lab *lab = lab_of(orders);
    return lab_text(lab, "bp_row in (select %s from %s)", ledger_row_id(&orders->diagnosis->ledger, SIDE_BOTH),
                    all_moved(orders));
}
