#include "checks/diagnose/arrival_gap.h"

#include "base/zone.h"
#include "checks/diagnose/zones.h"

enum {
    MOST_DAYS = 400,
    FEWEST_STEADY_HOURS = 6
};

#define GREATEST_OFFSET (14 * HOUR)
/* Clocks at the source and the loader may disagree this much. */
#define CLOCK_SLACK MINUTE

const Vertex *timed_driver(const Version *version)
{
    for (size_t i = 0; i < version->inputs.count; i++) {
        const Source *source = &version->inputs.items[i].vertex->source;
        if (version->inputs.items[i].driving && source->event.sql && source->loaded.sql &&
            source->arrival != ARRIVAL_ASSUMED) {
            return version->inputs.items[i].vertex;
        }
    }
    return NULL;
}

/* How far the zone is ahead of each day's lead, in all; -1 where it is behind on any. On a day when the clocks change,
 * the greater offset counts. */
static int64_t slack(Lab *lab, const char *zone, const Rows *days, const Instant *edges)
{
    int64_t *offsets = ARENA_ARRAY(lab->arena, int64_t, 2 * days->count);
    int64_t total = 0;
    zone_offsets(zone, edges, 2 * days->count, offsets);
    for (size_t i = 0; i < days->count; i++) {
        int64_t offset = offsets[2 * i] > offsets[2 * i + 1] ? offsets[2 * i] : offsets[2 * i + 1];
        int64_t ahead = offset + CLOCK_SLACK - rows_integer(days, i, 1) * SECOND;
        if (ahead < 0) {
            return -1;
        }
        total += ahead;
    }
    return total;
}

static void fit_zones(Lab *lab, const Rows *days, ArrivalGap *gap)
{
    Instant *edges = ARENA_ARRAY(lab->arena, Instant, 2 * days->count);
    for (size_t i = 0; i < days->count; i++) {
        edges[2 * i] = rows_integer(days, i, 0) * DAY;
        edges[2 * i + 1] = edges[2 * i] + DAY;
    }
    Strings names = zone_names(lab->arena);
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < names.count; i++) {
        int64_t total = slack(lab, names.items[i], days, edges);
        if (total >= 0 && total <= least) {
            gap->zones.count = total < least ? 0 : gap->zones.count;
            least = total;
            LIST_PUSH(lab->arena, &gap->zones, names.items[i]);
        }
    }
    gap->zones = zones_to_name(lab->arena, gap->zones, (Strings){0});
    gap->offset = gap->zones.count ? zone_offset(gap->zones.items[0], lab->last_run) : 0;
    gap->days = (Window){edges[2 * days->count - 2], edges[1]};
}

ArrivalGap arrival_gap(Lab *lab, const Variant *variant)
{
    ArrivalGap gap = {.input = timed_driver(variant->version), .lead = INT64_MIN};
    if (!gap.input || gap.input->source.loaded.kind == KIND_DATE) { /* a day tells no offset */
        return (ArrivalGap){0};
    }
    const Source *source = &gap.input->source;
    gap.from = lab_input(lab, variant, gap.input);
    const char *loaded = sql_epoch(lab->sql, source->loaded.sql, source->loaded.kind);
    const char *event = sql_epoch(lab->sql, source->event.sql, source->event.kind);
    Rows days = lab_query(
        lab, lab_text(lab,
                      "select %s, max(bp_lead), sum(case when bp_lead > %lld then 1 else 0 end), count(*) "
                      "from (select %s as bp_loaded, %s - %s as bp_lead from %s as t) as t "
                      "where abs(bp_lead) <= %lld and abs(bp_loaded) < %lld group by 1 order by 1 desc limit %d",
                      sql_floor_divide(lab->sql, "bp_loaded", DAY / SECOND), (long long)(CLOCK_SLACK / SECOND), loaded,
                      event, loaded, gap.from, (long long)((GREATEST_OFFSET + CLOCK_SLACK) / SECOND),
                      (long long)SQL_EPOCH_INFINITY, MOST_DAYS));
    if (!days.count) {
        return (ArrivalGap){0};
    }
    double ahead = 0;
    double rows = 0;
    for (size_t i = 0; i < days.count; i++) {
        int64_t lead = rows_integer(&days, i, 1) * SECOND;
        gap.lead = lead > gap.lead ? lead : gap.lead;
        ahead += rows_real(&days, i, 2);
        rows += rows_real(&days, i, 3);
    }
    gap.share_ahead = ahead / rows;
    if (gap.lead > CLOCK_SLACK || gap.lead <= -HOUR) {
        fit_zones(lab, &days, &gap);
    }
    return gap;
}

bool arrival_gap_is_steady(Lab *lab, const ArrivalGap *gap)
{
    const Source *source = &gap->input->source;
    const char *loaded = sql_epoch(lab->sql, source->loaded.sql, source->loaded.kind);
    const char *hour = sql_remainder(lab->sql, sql_floor_divide(lab->sql, loaded, HOUR / SECOND), DAY / HOUR);
    return lab_integer(lab, lab_text(lab, "select count(distinct %s) from %s as t where %s - %s > %lld", hour,
                                     gap->from, sql_epoch(lab->sql, source->event.sql, source->event.kind), loaded,
                                     (long long)((gap->lead - HOUR) / SECOND))) >= FEWEST_STEADY_HOURS;
}

bool arrival_gap_is_typical(Lab *lab, const ArrivalGap *gap)
{
    const Source *source = &gap->input->source;
    Rows rows = lab_query(
        lab,
        lab_text(lab,
                 "select sum(case when bp_lead > %lld then 1 else 0 end), count(*) from (select %s - %s as bp_lead "
                 "from %s as t) as t where bp_lead > %lld",
                 (long long)((gap->lead - 2 * HOUR) / SECOND),
                 sql_epoch(lab->sql, source->event.sql, source->event.kind),
                 sql_epoch(lab->sql, source->loaded.sql, source->loaded.kind), gap->from,
                 (long long)(CLOCK_SLACK / SECOND)));
    return rows.count && 2 * rows_integer(&rows, 0, 0) > rows_integer(&rows, 0, 1);
}
