#include "checks/compare/details.h"

#include "adapters/sample.h"
#include "checks/compare/tolerance.h"

#include <inttypes.h>
#include <string.h>

/* The statement is a UNION ALL of parts. Each has its number, three integers, and a text for each shared column. */
typedef enum {
    PART_CHANGED_SAMPLES, /* place, surplus; values. Two rows in a row share a key. */
    PART_LEGACY_SAMPLES,
    PART_MICROBATCH_SAMPLES,
    PART_DAYS,    /* day, only in legacy, only in microbatch */
    PART_COPIES,  /* 0, further copies of a row that both have */
    PART_CHANGES, /* the rows in which each column changed */
} Part;

enum {
    SAMPLE_PARTS = PART_MICROBATCH_SAMPLES + 1,
    FIRST_TEXT = 4
};

/* The n-th legacy row of a key meets its n-th microbatch row. */
static const char *paired_rows(Sql sql, const ComparePlan *plan, const char *columns)
{
    Arena *arena = sql.arena;
    const char *key = compare_key_partition(sql, plan);
    return arena_printf(arena,
                        "select bp_ranked.*, count(*) over (partition by %s, bp_rank) as bp_pair,\n"
                        "  min(bp_event) over (partition by %s, bp_rank) as bp_first\n"
                        "from (\n  select bp_difference.*, case when %s and bp_surplus < 0 then -1 else 1 end\n"
                        "    * row_number() over (partition by %s, bp_surplus > 0 order by bp_event, %s) as bp_rank\n"
                        "  from bp_difference\n) as bp_ranked",
                        key, key, compare_key_absent(arena, plan), key, columns);
}

static const char *samples_part(Sql sql, const ComparePlan *plan, Part part, const char *columns)
{
    Arena *arena = sql.arena;
    const char *from = plan->key.count ? "bp_paired where bp_pair = 1 and" : "bp_difference where";
    const char *rows = arena_printf(arena, "%s bp_surplus %s 0", from, part == PART_LEGACY_SAMPLES ? ">" : "<");
    const char *order = arena_printf(arena, "bp_event, %s", columns);
    int64_t limit = plan->options.samples;
    if (part == PART_CHANGED_SAMPLES) {
        rows = "bp_paired where bp_pair = 2";
        order = arena_printf(arena, "bp_first, %s, bp_rank, bp_surplus desc", compare_key_list(arena, plan));
        limit *= 2;
    }
    Text query = {.arena = arena};
    text_addf(&query, "select %d, row_number() over (order by %s), bp_surplus, 0", part, order);
    for (size_t i = 0; i < plan->shared.count; i++) {
        Column column = sql_comparable_column(sql, &plan->shared.items[i].common);
        text_addf(&query, ", %s", sample_sql(sql, arena_printf(arena, "c%zu", i), &column));
    }
    text_addf(&query, "\nfrom (select * from %s order by %s limit %" PRId64 ") as bp_sample", rows, order, limit);
    return text_string(&query);
}

static const char *no_texts(Arena *arena, size_t count)
{
    Text text = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        text_add(&text, ", null");
    }
    return text_string(&text);
}

static const char *days_part(Sql sql, const char *texts)
{
    return arena_printf(sql.arena,
                        "select %d, bp_day, sum(case when bp_surplus > 0 then bp_surplus else 0 end),\n"
                        "  sum(case when bp_surplus < 0 then -bp_surplus else 0 end)%s\n"
                        "from (select %s as bp_day, bp_surplus from bp_difference) as bp_dated group by bp_day",
                        PART_DAYS, texts, sql_floor_divide(sql, "bp_event", DAY_SECONDS));
}

/* Whether a column differs from the next row's, beyond its tolerance. */
static const char *column_changed(Sql sql, const SharedColumn *column, size_t index, const char *pair)
{
    const char *own = arena_printf(sql.arena, "c%zu", index);
    const char *same =
        sql_same(sql, own, arena_printf(sql.arena, "lead(%s) over (%s order by bp_surplus desc)", own, pair));
    if (tolerance_applies(column)) {
        same = arena_printf(sql.arena, "%s or %s", same, tolerance_holds(sql, column, own, pair));
    }
    return arena_printf(sql.arena, "case when %s then 0 else 1 end", same);
}

static const char *changes_part(Sql sql, const ComparePlan *plan)
{
    static const Column COUNT = {.name = "count", .type = "bigint", .kind = KIND_INTEGER};
    Arena *arena = sql.arena;
    const char *pair = arena_printf(arena, "partition by %s, bp_rank", compare_key_partition(sql, plan));
    Text sums = {.arena = arena};
    Text flags = {.arena = arena};
    for (size_t i = 0; i < plan->shared.count; i++) {
        const char *sum = sql_to_integer(sql, arena_printf(arena, "sum(d%zu * bp_pairs)", i));
        text_addf(&sums, ", %s", sql_to_text(sql, sum, &COUNT));
        text_addf(&flags, ",\n    %s as d%zu", column_changed(sql, &plan->shared.items[i], i, pair), i);
    }
    return arena_printf(
        arena,
        "select %d, 0, 0, 0%s\nfrom (\n  select bp_surplus, min(abs(bp_surplus)) over (partition by %s, "
        "bp_rank) as bp_pairs%s\n  from bp_paired where bp_pair = 2\n) as bp_flags where bp_surplus > 0",
        PART_CHANGES, text_string(&sums), compare_key_partition(sql, plan), text_string(&flags));
}

static const char *details_query(Sql sql, const ComparePlan *plan, const char *difference)
{
    Arena *arena = sql.arena;
    const char *columns = compare_column_list(arena, plan);
    bool keyed = plan->key.count > 0;
    Strings parts = {0};
    for (Part part = keyed ? PART_CHANGED_SAMPLES : PART_LEGACY_SAMPLES;
         plan->options.samples && part <= PART_MICROBATCH_SAMPLES; part++) {
        LIST_PUSH(arena, &parts, samples_part(sql, plan, part, columns));
    }
    if (keyed) {
        LIST_PUSH(arena, &parts, changes_part(sql, plan));
    }
    const char *texts = no_texts(arena, parts.count ? plan->shared.count : 0);
    LIST_PUSH(arena, &parts, days_part(sql, texts));
    strings_addf(arena, &parts,
                 "select %d, 0, sum(abs(bp_surplus)), 0%s from bp_difference where bp_copies > abs(bp_surplus)",
                 PART_COPIES, texts);
    return arena_printf(arena, "with bp_difference as (\n%s\n)%s\n%s\norder by 1, 2", difference,
                        keyed ? arena_printf(arena, ", bp_paired as (\n%s\n)", paired_rows(sql, plan, columns)) : "",
                        strings_join(arena, parts, "\nunion all\n"));
}

typedef LIST(SampleRow) SampleRows;

static void read_sample(Arena *arena, const Rows *rows, size_t row, Part part, SampleRows *samples)
{
    size_t count = rows->columns.count - FIRST_TEXT;
    const char **values = ARENA_ARRAY(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = sample_value(arena, rows_text(rows, row, FIRST_TEXT + i));
    }
    int64_t surplus = rows_integer(rows, row, 2);
    if (surplus > 0) {
        LIST_PUSH(arena, samples, (SampleRow){.legacy = values, .copies = surplus});
    } else if (part == PART_CHANGED_SAMPLES && samples->count) {
        SampleRow *pair = &samples->items[samples->count - 1];
        pair->microbatch = values;
        pair->copies = pair->copies < -surplus ? pair->copies : -surplus;
    } else {
        LIST_PUSH(arena, samples, (SampleRow){.microbatch = values, .copies = -surplus});
    }
}

/* Takes from each kind in turn, so that the commonest hides no other. */
static void choose_samples(Arena *arena, const SampleRows *found, size_t limit, Comparison *comparison)
{
    for (size_t turn = 0; turn < limit; turn++) {
        for (size_t part = 0; part < SAMPLE_PARTS && comparison->samples.count < limit; part++) {
            if (turn < found[part].count) {
                LIST_PUSH(arena, &comparison->samples, found[part].items[turn]);
            }
        }
    }
}

bool compare_details(Arena *arena, Db *db, const ComparePlan *plan, const char *difference, DayDifferences *days,
                     Comparison *comparison, Error *err)
{
    Rows rows;
    if (!db_query_read_only(db, arena, details_query(db_sql(db, arena), plan, difference), &rows, err)) {
        return false;
    }
    SampleRows found[SAMPLE_PARTS] = {0};
    for (size_t row = 0; row < rows.count; row++) {
        Part part = (Part)rows_integer(&rows, row, 0);
        if (part == PART_DAYS) {
            int64_t day = rows_text(&rows, row, 1) ? rows_integer(&rows, row, 1) : NULL_DAY;
            LIST_PUSH(arena, days, (DayDifference){day, rows_integer(&rows, row, 2), rows_integer(&rows, row, 3)});
        } else if (part == PART_COPIES) {
            comparison->extra_copies = rows_integer(&rows, row, 2);
        } else if (part == PART_CHANGES) {
            for (size_t i = 0; i < plan->shared.count; i++) {
                comparison->columns.items[i].changed_rows = rows_integer(&rows, row, FIRST_TEXT + i);
            }
        } else {
            read_sample(arena, &rows, row, part, &found[part]);
        }
    }
    choose_samples(arena, found, (size_t)plan->options.samples, comparison);
    return true;
}
