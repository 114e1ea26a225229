#include "checks/diagnose/ledger.h"

#include "adapters/hash.h"
#include "adapters/sample.h"
#include "checks/compare/sql.h"

#define UNCHANGED "l.bp_key, bp_null_key, bp_sign, bp_claim, bp_legacy, bp_microbatch"

const char *amount_least(Lab *lab, const char *a, const char *b)
{
    return lab_text(lab, "(case when %s < %s then %s else %s end)", a, b, a, b);
}

const char *amount_where(Lab *lab, const char *condition, const char *amount)
{
    return lab_text(lab, "(case when %s then %s else 0 end)", condition, amount);
}

/* An event time that joins: NULL as a number that no time has. */
static const char *joinable(Lab *lab, const char *epoch)
{
    return lab_text(lab, "coalesce(%s, %lld)", epoch, (long long)(SQL_EPOCH_INFINITY + 1));
}

const char *ledger_event(const Ledger *ledger, Side shape)
{
    const Column *time = shape == SIDE_LEGACY ? &ledger->plan->legacy_time : &ledger->plan->microbatch_time;
    Sql sql = ledger->lab->sql;
    return time->name ? sql_epoch(sql, sql_name(sql, time->name), time->kind) : sql_to_integer(sql, "null");
}

Expressions ledger_values(const Ledger *ledger, Side shape)
{
    Lab *lab = ledger->lab;
    Expressions values = {0};
    for (size_t i = 0; i < ledger->plan->shared.count; i++) {
        Expression value =
            compare_value(lab->sql, &ledger->plan->shared.items[i], shape == SIDE_BOTH ? SIDE_LEGACY : shape);
        value.sql = shape == SIDE_BOTH ? lab_text(lab, "c%zu", i) : value.sql;
        LIST_PUSH(lab->arena, &values, value);
    }
    return values;
}

bool column_indexes_contain(ColumnIndexes indexes, size_t wanted)
{
    for (size_t i = 0; i < indexes.count; i++) {
        if (indexes.items[i] == wanted) {
            return true;
        }
    }
    return false;
}

Expressions ledger_picked(const Ledger *ledger, ColumnIndexes columns, Side shape)
{
    Expressions all = ledger_values(ledger, shape);
    Expressions values = {0};
    for (size_t i = 0; i < columns.count; i++) {
        LIST_PUSH(ledger->lab->arena, &values, all.items[columns.items[i]]);
    }
    return values;
}

Strings ledger_names(const Ledger *ledger, ColumnIndexes columns)
{
    Strings names = {0};
    for (size_t i = 0; i < columns.count; i++) {
        LIST_PUSH(ledger->lab->arena, &names, ledger->plan->shared.items[columns.items[i]].legacy.name);
    }
    return names;
}

static const char *id_of(const Ledger *ledger, ColumnIndexes columns, Side shape)
{
    return sql_row_id(ledger->lab->sql, ledger_picked(ledger, columns, shape));
}

const char *ledger_row_id(const Ledger *ledger, Side shape)
{
    return ledger->likeness.id ? ledger->likeness.id(ledger->likeness.context, ledger_values(ledger, shape))
                               : id_of(ledger, ledger->identity, shape);
}

const char *ledger_key_id(const Ledger *ledger, Side shape)
{
    if (ledger->key.count) {
        return id_of(ledger, ledger->key, shape);
    }
    return joinable(ledger->lab, shape == SIDE_BOTH ? "bp_event" : ledger_event(ledger, shape));
}

Rows ledger_query(Ledger *ledger, const char *query)
{
    Lab *lab = ledger->lab;
    return lab_query(lab, ledger->steps.count
                              ? lab_text(lab, "with %s\n%s", strings_join(lab->arena, ledger->steps, ",\n"), query)
                              : query);
}

static void replace_table(Ledger *ledger, const char *query)
{
    Lab *lab = ledger->lab;
    if (ledger->steps.count) {
        ledger->table.sql = lab_text(lab, "bp_ledger%zu", ledger->steps.count);
        strings_addf(lab->arena, &ledger->steps, "%s as (%s)", ledger->table.sql, query);
        return;
    }
    Built next = lab_table(lab, "ledger", query);
    if (!lab->failed) {
        Built old = ledger->table;
        ledger->table = next;
        if (old.sql) {
            lab_drop(lab, &old);
        }
    }
}

static Window times_of(const Ledger *ledger)
{
    Lab *lab = ledger->lab;
    Rows rows = lab_query(
        lab, lab_text(lab, "select min(bp_event), max(%s) from %s", joinable(lab, "bp_event"), ledger->table.sql));
    if (!rows.count || rows_integer(&rows, 0, 0) < EARLIEST_CUT / SECOND ||
        rows_integer(&rows, 0, 1) > LATEST_CUT / SECOND) {
        return (Window){0};
    }
    return (Window){rows_integer(&rows, 0, 0) * SECOND - DAY, rows_integer(&rows, 0, 1) * SECOND + DAY};
}

static void start(Ledger *ledger, const Comparison *known, const char *columns, const char *from)
{
    replace_table(ledger, lab_text(ledger->lab,
                                   "select %s, case when bp_surplus > 0 then 1 else -1 end as bp_sign, abs(bp_surplus) "
                                   "as bp_open, 0 as bp_claim, 0 as bp_legacy, 0 as bp_microbatch from %s",
                                   columns, from));
    ledger->open = known->only_in_legacy + known->only_in_microbatch;
}

void ledger_open(Ledger *ledger, const Comparison *known)
{
    Lab *lab = ledger->lab;
    Text null_key = {.arena = lab->arena};
    for (size_t i = 0; i < ledger->key.count; i++) {
        text_addf(&null_key, " or c%zu is null", ledger->key.items[i]);
    }
    ledger->columns = "bp_id, bp_row, bp_key, bp_event, bp_null_key";
    ledger->row = "bp_row";
    ledger->order = "bp_id";
    ledger->differences =
        lab_table(lab, "differences",
                  lab_text(lab,
                           "select d.*, row_number() over (order by bp_event, bp_row) as bp_id from "
                           "(select q.*, %s as bp_row from (%s) as q) as d",
                           ledger_row_id(ledger, SIDE_BOTH), compare_difference_query(lab->sql, ledger->plan, known)));
    start(ledger, known,
          lab_text(lab, "bp_id, bp_row, %s as bp_key, bp_event, %s as bp_null_key", ledger_key_id(ledger, SIDE_BOTH),
                   amount_where(lab, lab_text(lab, "1 = 0%s", text_string(&null_key)), "1")),
          ledger->differences.sql);
    ledger->times = times_of(ledger);
}

void ledger_open_reading(Ledger *ledger, const Comparison *known, const char *rows, const char *columns)
{
    ledger->columns = columns;
    ledger->row = ledger_row_id(ledger, SIDE_BOTH);
    ledger->order = "bp_event";
    strings_addf(ledger->lab->arena, &ledger->steps, "bp_difference as (\n%s\n)", rows);
    start(ledger, known, columns, "bp_difference");
}

const char *amount_unpaired(const Ledger *ledger, const char *pairing)
{
    Lab *lab = ledger->lab;
    const char *left =
        lab_text(lab,
                 "(bp_sign * sum(bp_sign * bp_open) over (partition by %s) - sum(bp_open) over (partition "
                 "by %s, bp_sign order by %s rows between unbounded preceding and current row) + bp_open)",
                 pairing, pairing, ledger->order);
    return amount_where(lab, lab_text(lab, "%s > 0", left), amount_least(lab, left, "bp_open"));
}

/* Each row with bp_taken, the part of the claim's amount that is open and not below zero, and with bp_detail. */
static const char *with_taken(const Ledger *ledger, Claim claim)
{
    return lab_text(ledger->lab,
                    "(select a.*, case when bp_amount > bp_open then bp_open when bp_amount > 0 then bp_amount else 0 "
                    "end as bp_taken from (select l.*, %s as bp_amount, %s as bp_detail from %s as l %s) as a) as t",
                    claim.amount, claim.detail ? claim.detail : "0", ledger->table.sql, claim.join ? claim.join : "");
}

static void rewrite(Ledger *ledger, const char *open, Claim claim, const char *keep)
{
    Lab *lab = ledger->lab;
    replace_table(ledger,
                  lab_text(lab,
                           "select %s, bp_sign, %s as bp_open, bp_taken as bp_claim, bp_legacy + %d * bp_taken "
                           "as bp_legacy, bp_microbatch + %d * bp_taken as bp_microbatch%s from %s where %s",
                           ledger->columns, open, claim.charged == SIDE_LEGACY, claim.charged == SIDE_MICROBATCH,
                           strings_join(lab->arena, ledger->measured, ""), with_taken(ledger, claim), keep));
}

int64_t ledger_count(Ledger *ledger, const char *amount)
{
    Rows rows = ledger_query(
        ledger, lab_text(ledger->lab, "select sum(bp_taken) from %s", with_taken(ledger, (Claim){.amount = amount})));
    return rows.count ? rows_integer(&rows, 0, 0) : 0;
}

void ledger_narrow(Ledger *ledger, const char *amount)
{
    rewrite(ledger, "bp_taken", (Claim){.amount = amount}, "bp_taken > 0");
    ledger->open = ledger_count(ledger, "bp_open");
}

/* A ledger that is a query reads the tables anew each time, and has to find the same rows. */
static Taken tally(Ledger *ledger, Claim claim)
{
    Lab *lab = ledger->lab;
    Rows rows = ledger_query(
        ledger, lab_text(lab, "select %s, sum(%s), sum(%s), sum(bp_open) from %s group by 1 order by 1",
                         amount_where(lab, "bp_taken > 0", "bp_detail"), amount_where(lab, "bp_sign > 0", "bp_taken"),
                         amount_where(lab, "bp_sign < 0", "bp_taken"), with_taken(ledger, claim)));
    Taken taken = {0};
    int64_t open = 0;
    for (size_t i = 0; i < rows.count; i++) {
        Tally found = {rows_integer(&rows, i, 0), rows_integer(&rows, i, 1), rows_integer(&rows, i, 2)};
        open += rows_integer(&rows, i, 3);
        taken.legacy += found.legacy;
        taken.microbatch += found.microbatch;
        if (found.legacy || found.microbatch) {
            LIST_PUSH(lab->arena, &taken.tallies, found);
        }
    }
    if (ledger->steps.count && open != ledger->open && !lab->failed) {
        lab_check(lab, compare_tables_changed(&lab->err));
    }
    return taken;
}

int64_t ledger_claim(Ledger *ledger, Claim claim)
{
    Taken taken = text_equal(claim.amount, "0") ? (Taken){0} : tally(ledger, claim);
    if (taken.tallies.count) {
        rewrite(ledger, "bp_open - bp_taken", claim, "1 = 1");
    }
    ledger->taken = ledger->lab->failed ? (Taken){0} : taken;
    int64_t rows = ledger->taken.legacy + ledger->taken.microbatch;
    ledger->open -= rows;
    return rows;
}

/* `rows` has the ledger's own columns. What was measured of them no longer holds. */
static void identify_anew(Ledger *ledger, const char *rows)
{
    replace_table(ledger, rows);
    if (!ledger->lab->failed) {
        ledger->measured = (Strings){0};
        ledger->known.count = 0;
        ledger->times = times_of(ledger);
    }
}

void ledger_liken(Ledger *ledger, Likeness likeness)
{
    Lab *lab = ledger->lab;
    Likeness before = ledger->likeness;
    ledger->likeness = likeness;
    identify_anew(ledger,
                  lab_text(lab,
                           "select l.bp_id, d.bp_row, bp_event, bp_open, " UNCHANGED " from %s as l join (select "
                           "bp_id, %s as bp_row from %s) as d on d.bp_id = l.bp_id",
                           ledger->table.sql, ledger_row_id(ledger, SIDE_BOTH), ledger->differences.sql));
    ledger->likeness = lab->failed ? before : likeness;
}

void ledger_stand_in(Ledger *ledger, const char *condition, const char *table, Side shape, const char *held,
                     Side held_shape)
{
    Lab *lab = ledger->lab;
    const char *chosen = lab_text(lab,
                                  "select bp_id, bp_key, row_number() over (partition by bp_key order by bp_id) as "
                                  "bp_rank from %s where bp_taken > 0",
                                  with_taken(ledger, (Claim){.amount = amount_where(lab, condition, "1")}));
    const char *offered = lab_text(
        lab,
        "select t.*, row_number() over (partition by bp_key order by t.bp_row) as bp_rank from (select %s as "
        "bp_key, %s as bp_row, %s as bp_event from %s) as t left join (select %s as bp_known from %s union all "
        "select bp_row from %s) as k on k.bp_known = t.bp_row where k.bp_known is null",
        ledger_key_id(ledger, shape), ledger_row_id(ledger, shape), ledger_event(ledger, shape), table,
        ledger_row_id(ledger, held_shape), held, ledger->table.sql);
    Built found = lab_table(lab, "stand_ins",
                            lab_text(lab,
                                     "select c.bp_id, s.bp_row, s.bp_event from (%s) as c join (%s) as s on s.bp_key = "
                                     "c.bp_key and s.bp_rank = c.bp_rank",
                                     chosen, offered));
    ledger->has_stand_ins = true;
    /* The copy that is set apart has the negative of its row's bp_id. */
    identify_anew(
        ledger, lab_text(lab,
                         "select l.bp_id, l.bp_row, l.bp_event, bp_open - case when s.bp_id is null then 0 else 1 end "
                         "as bp_open, " UNCHANGED " from %s as l left join %s as s on s.bp_id = l.bp_id union all "
                         "select -l.bp_id, s.bp_row, s.bp_event, 1, " UNCHANGED " from %s as l join %s as s on s.bp_id "
                         "= l.bp_id",
                         ledger->table.sql, found.sql, ledger->table.sql, found.sql));
}

/* `matches` has bp_match and bp_step, and perhaps bp_time; `on` joins its groups, as m, to the ledger, as l. */
static Measure add_measure(Ledger *ledger, const char *matches, const char *groups, const char *on)
{
    Lab *lab = ledger->lab;
    size_t number = ledger->measured.count;
    Measure measure = {lab_text(lab, "bp_count%zu", number), lab_text(lab, "bp_first%zu", number),
                       lab_text(lab, "bp_last%zu", number)};
    replace_table(ledger,
                  lab_text(lab,
                           "select l.*, coalesce(m.bp_n, 0) as %s, m.bp_low as %s, m.bp_high as %s from %s as l "
                           "left join (select %s, count(*) as bp_n, min(bp_step) as bp_low, max(bp_step) as bp_high "
                           "from (%s) as t group by %s) as m on %s",
                           measure.count, measure.first, measure.last, ledger->table.sql, groups, matches, groups, on));
    if (!lab->failed) {
        strings_addf(lab->arena, &ledger->measured, ", %s, %s, %s", measure.count, measure.first, measure.last);
    }
    return measure;
}

/* Far cheaper than a row's id, and it rules out most rows. */
static const char *has_listed_time(Ledger *ledger, Side shape, const char *condition)
{
    Lab *lab = ledger->lab;
    const Column *time = shape == SIDE_LEGACY ? &ledger->plan->legacy_time : &ledger->plan->microbatch_time;
    const char *prunes = "";
    if (ledger->times.start < ledger->times.end && kind_is_time(time->kind)) {
        const char *name = sql_name(lab->sql, time->name);
        prunes =
            lab_text(lab, "%s and %s and ", sql_time_compare(lab->sql, name, time->kind, ">=", ledger->times.start),
                     sql_time_compare(lab->sql, name, time->kind, "<", ledger->times.end));
    }
    return lab_text(lab, "%s%s in (select %s from %s where %s)", prunes, joinable(lab, ledger_event(ledger, shape)),
                    joinable(lab, "bp_event"), ledger->table.sql, condition);
}

Measure ledger_measure(Ledger *ledger, const char *table, Side shape, Match match, bool has_steps)
{
    Lab *lab = ledger->lab;
    const char *description = lab_text(lab, "%d %d %s", (int)match, (int)has_steps, table);
    for (size_t i = 0; i < ledger->known.count; i++) {
        if (text_equal(ledger->known.items[i].description, description)) {
            return ledger->known.items[i].measure;
        }
    }
    bool by_row = match == MATCH_ROW || match == MATCH_ROW_AT_PEAK;
    const char *matches = lab_text(lab, "select %s as bp_match, %s as bp_time, %s as bp_step from %s where %s",
                                   by_row ? ledger_row_id(ledger, shape) : ledger_key_id(ledger, shape),
                                   match == MATCH_KEY_AND_TIME ? joinable(lab, ledger_event(ledger, shape)) : "0",
                                   has_steps ? "bp_step" : "0", table,
                                   match == MATCH_KEY ? "1 = 1" : has_listed_time(ledger, shape, "1 = 1"));
    if (match == MATCH_ROW_AT_PEAK) {
        matches = lab_text(lab,
                           "select bp_match, bp_step from (select bp_match, bp_step, count(*) as bp_copies, "
                           "max(count(*)) over (partition by bp_match) as bp_peak from (%s) as t group by bp_match, "
                           "bp_step) as t where bp_copies = bp_peak",
                           matches);
    }
    Measure measure =
        match == MATCH_KEY_AND_TIME
            ? add_measure(ledger, matches, "bp_match, bp_time",
                          lab_text(lab, "m.bp_match = l.bp_key and m.bp_time = %s", joinable(lab, "l.bp_event")))
            : add_measure(ledger, matches, "bp_match", by_row ? "m.bp_match = l.bp_row" : "m.bp_match = l.bp_key");
    if (!lab->failed) {
        LIST_PUSH(lab->arena, &ledger->known, (KnownMeasure){description, measure});
    }
    return measure;
}

const char *ledger_partners(Ledger *ledger, const char *condition)
{
    const char *matches =
        lab_text(ledger->lab, "select bp_key as bp_match, 0 as bp_step from %s where %s", ledger->table.sql, condition);
    return add_measure(ledger, matches, "bp_match", "m.bp_match = l.bp_key").count;
}

const char *ledger_partners_missing(Ledger *ledger, const char *table, const char *other, Side shape)
{
    const char *row = ledger_row_id(ledger, shape);
    const char *listed = has_listed_time(ledger, shape, "1 = 1");
    const char *matches = lab_text(ledger->lab,
                                   "select t.bp_match, 0 as bp_step from (select %s as bp_match, %s as bp_row from %s "
                                   "where %s) as t left join (select %s as bp_row from %s where %s) as o "
                                   "on o.bp_row = t.bp_row where o.bp_row is null",
                                   ledger_key_id(ledger, shape), row, table, listed, row, other, listed);
    return add_measure(ledger, matches, "bp_match", "m.bp_match = l.bp_key").count;
}

const char *ledger_filter(Ledger *ledger, Side shape)
{
    return has_listed_time(ledger, shape, "bp_open > 0 or bp_claim > 0");
}

Rows ledger_claimed(Ledger *ledger, const char *columns, const char *rest)
{
    return lab_query(ledger->lab, lab_text(ledger->lab, "select %s from %s where bp_claim > 0 %s", columns,
                                           ledger->table.sql, rest));
}

Strings ledger_changed_columns(Ledger *ledger, const char *amount)
{
    Lab *lab = ledger->lab;
    Expressions values = ledger_values(ledger, SIDE_BOTH);
    Strings differs = {0};
    Strings any = {0};
    for (size_t i = 0; i < ledger->identity.count; i++) {
        const char *hash = sql_row_checksum(lab->sql, (Expressions){&values.items[ledger->identity.items[i]], 1, 0});
        strings_addf(lab->arena, &differs, "case when sum(%s) <> sum(%s) then 1 else 0 end as bp_differs%zu",
                     amount_where(lab, "bp_sign > 0", hash), amount_where(lab, "bp_sign < 0", hash), i);
        strings_addf(lab->arena, &any, "max(bp_differs%zu)", i);
    }
    /* Without a key, the rows of one time are versions of each other only if all of them are there. */
    const char *rows =
        lab_text(lab, "select bp_id, bp_key, bp_sign, bp_taken from %s%s",
                 amount ? with_taken(ledger, (Claim){.amount = amount})
                        : lab_text(lab, "(select l.*, bp_claim as bp_taken from %s as l) as t", ledger->table.sql),
                 ledger->key.count ? " where bp_taken > 0" : "");
    Rows found =
        lab_query(lab, lab_text(lab,
                                "select %s from (select %s from (%s) as l join %s as d on d.bp_id = abs(l.bp_id) "
                                "group by bp_key having sum(bp_sign) = 0 and min(bp_taken) > 0) as g",
                                strings_join(lab->arena, any, ", "), strings_join(lab->arena, differs, ", "), rows,
                                ledger->differences.sql));
    Strings names = {0};
    for (size_t i = 0; found.count && i < ledger->identity.count; i++) {
        if (rows_integer(&found, 0, i)) {
            LIST_PUSH(lab->arena, &names, ledger->plan->shared.items[ledger->identity.items[i]].legacy.name);
        }
    }
    return names;
}

Rows ledger_samples(Ledger *ledger, int64_t most)
{
    Lab *lab = ledger->lab;
    Text values = {.arena = lab->arena};
    for (size_t i = 0; i < ledger->plan->shared.count; i++) {
        Column column = sql_comparable_column(lab->sql, &ledger->plan->shared.items[i].common);
        text_addf(&values, ", %s", sample_sql(lab->sql, lab_text(lab, "d.c%zu", i), &column));
    }
    return lab_query(
        lab, lab_text(lab,
                      "select l.bp_sign%s from (select bp_id, bp_sign from %s where bp_claim > 0 order by bp_id "
                      "limit %lld) as l join %s as d on d.bp_id = abs(l.bp_id) order by l.bp_id",
                      text_string(&values), ledger->table.sql, (long long)most, ledger->differences.sql));
}
