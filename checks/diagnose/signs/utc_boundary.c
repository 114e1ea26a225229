#include "checks/diagnose/signs/utc_boundary.h"

#include "base/zone.h"
#include "checks/arguments.h"
#include "checks/diagnose/zones.h"

#include <string.h>

static bool is_event_time(const ComparePlan *plan, size_t index)
{
    return text_equal(plan->shared.items[index].legacy.name, plan->legacy_time.name);
}

/* One value tells whether a SQLite column holds times, and whether a timestamp may stand for a day. */
static void examine(const Inquiry *inquiry, size_t index, ColumnsOfTimes *out)
{
    Sql sql = inquiry->sql;
    const SharedColumn *shared = &inquiry->plan->shared.items[index];
    ColumnKind kind = shared->common.kind;
    Expression value = compare_value(sql, shared, SIDE_LEGACY);
    const char *query =
        arena_printf(sql.arena,
                     "select bp_text from (select %s as bp_text %s) as bp_rows "
                     "where bp_text is not null limit 1",
                     sql_to_text(sql, value.sql, &value.column), compare_from(sql, inquiry->plan, SIDE_LEGACY, NULL));
    Rows rows = kind == KIND_DATE ? (Rows){0} : lab_query(inquiry->lab, query);
    const char *text = rows.count ? rows_text(&rows, 0, 0) : "";
    WrittenTime time = {0};
    Error unreadable;
    bool spells_time = strpbrk(text, "-/") && instant_read(text, &time, &unreadable);
    if (spells_time || kind_is_time(kind) || is_event_time(inquiry->plan, index)) {
        ColumnOfTimes column = {
            .index = index,
            .may_be_day = !spells_time || (time.wall - time.offset) % DAY == 0,
            .has_clock = kind != KIND_DATE && (!spells_time || time.has_time),
            .epoch = sql_epoch(sql, arena_printf(sql.arena, "c%zu", index), kind),
        };
        LIST_PUSH(sql.arena, out, column);
    }
}

ColumnsOfTimes utc_time_columns(const Inquiry *inquiry)
{
    const ComparePlan *plan = inquiry->plan;
    ColumnsOfTimes times = {0};
    size_t event = compare_shared_index(plan, plan->legacy_time.name);
    if (event < plan->shared.count) {
        examine(inquiry, event, &times);
    }
    for (size_t i = 0; i < plan->shared.count; i++) {
        ColumnKind kind = plan->shared.items[i].common.kind;
        if (i != event && (kind_is_time(kind) || kind == KIND_UNTYPED)) {
            examine(inquiry, i, &times);
        }
    }
    return times;
}

const char *utc_twins(const Inquiry *inquiry, ColumnsOfTimes times)
{
    const ComparePlan *plan = inquiry->plan;
    bool *left_out = ARENA_ARRAY(inquiry->arena, bool, plan->shared.count);
    memset(left_out, plan->key.count > 0, plan->shared.count);
    for (size_t i = 0; i < plan->key.count; i++) {
        left_out[plan->key.items[i]] = false;
    }
    for (size_t i = 0; i < times.count; i++) {
        left_out[times.items[i].index] = true;
    }
    return inquiry_partition(inquiry, left_out);
}

/* "-05:00", or "-05:00 and -04:00" through a change of clocks. */
static const char *offsets_text(Arena *arena, const DayOffsets *offsets, size_t count)
{
    Strings distinct = {0};
    for (size_t i = 0; i < count; i++) {
        if (!i || offsets[i].start != offsets[i - 1].start) {
            const char *text = offset_text(arena, offsets[i].start * SECOND);
            if (!strings_contain(distinct, text)) {
                LIST_PUSH(arena, &distinct, text);
            }
        }
    }
    return strings_join(arena, distinct, " and ");
}

/* Few rows fit several offsets. The one that most zones have comes first. */
static void add_facts(Arena *arena, Strings zones, Strings offsets, Facts *facts)
{
    size_t best = 0;
    size_t most = 0;
    for (size_t i = 0; i < zones.count; i++) {
        size_t alike = 0;
        for (size_t k = 0; k < zones.count; k++) {
            alike += text_equal(offsets.items[i], offsets.items[k]);
        }
        best = alike > most ? i : best;
        most = alike > most ? alike : most;
    }
    Strings likely = {0};
    Strings others = {0};
    for (size_t i = 0; i < zones.count; i++) {
        if (text_equal(offsets.items[i], offsets.items[best])) {
            LIST_PUSH(arena, &likely, zones.items[i]);
        } else if (!strings_contain(others, offsets.items[i])) {
            LIST_PUSH(arena, &others, offsets.items[i]);
        }
    }
    facts_add(arena, facts, "offset", datum_text(offsets.items[best]));
    facts_add(arena, facts, "zones", datum_texts(zones_to_name(arena, likely, (Strings){0})));
    if (others.count) {
        strings_sort(others);
        facts_add(arena, facts, "other_offsets_that_fit", datum_texts(others));
    }
}

bool utc_fit_zones(Arena *arena, DayNumbers days, ZoneTest *test, const void *evidence, Facts *facts)
{
    Instant *instants = ARENA_ARRAY(arena, Instant, 2 * days.count);
    int64_t *found = ARENA_ARRAY(arena, int64_t, 2 * days.count);
    DayOffsets *offsets = ARENA_ARRAY(arena, DayOffsets, days.count);
    for (size_t i = 0; i < days.count; i++) {
        instants[2 * i] = days.items[i] * DAY;
        instants[2 * i + 1] = (days.items[i] + 1) * DAY;
    }
    Strings all = zone_names(arena);
    Strings zones = {0};
    Strings texts = {0};
    for (size_t z = 0; z < all.count; z++) {
        zone_offsets(all.items[z], instants, 2 * days.count, found);
        for (size_t i = 0; i < days.count; i++) {
            offsets[i] = (DayOffsets){found[2 * i] / SECOND, found[2 * i + 1] / SECOND};
        }
        if (test(evidence, all.items[z], offsets)) {
            LIST_PUSH(arena, &zones, all.items[z]);
            LIST_PUSH(arena, &texts, offsets_text(arena, offsets, days.count));
        }
    }
    if (zones.count) {
        add_facts(arena, zones, texts, facts);
    }
    return zones.count > 0;
}

Finding *utc_claim(Diagnosis *diagnosis, Finding draft, Claim claim)
{
    Arena *arena = diagnosis->lab->arena;
    draft.code = "utc_boundary";
    draft.message = arena_printf(arena, "%s That fits UTC%s, as in %s.", draft.message, draft.facts.items[0].value.text,
                                 strings_join(arena, draft.facts.items[1].value.texts, ", "));
    draft.fix.text = "dbt cuts batches in UTC. Keep event_time in UTC in the model and its inputs, derive local days "
                     "as a column of their own, and run both models in one session time zone.";
    Finding *finding = inquiry_claim(diagnosis, draft, claim);
    if (finding && claim.detail) {
        taken_table(arena, &diagnosis->ledger.taken, "utc_hour", NULL, finding);
    }
    return finding;
}

const char *utc_hour_of_day(Sql sql, const char *epoch)
{
    return arena_printf(sql.arena, "(%s - 24 * %s)", sql_floor_divide(sql, epoch, HOUR / SECOND),
                        sql_floor_divide(sql, epoch, DAY_SECONDS));
}
