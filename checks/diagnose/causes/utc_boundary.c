#include "base/zone.h"
#include "checks/diagnose/arrival_gap.h"
#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/local_midnight.h"

#include <string.h>

/* Fewer rows ahead of their load than this are stray times, and no clock. */
#define LEAST_SHARE_AHEAD 0.2

enum {
    MOST_DAYS = 4000
};

/* Adds the zones and their offsets over `days`, and returns the offsets in words. */
static const char *add_offsets(Diagnosis *diagnosis, Finding *finding, Strings zones, Window days)
{
    Lab *lab = diagnosis->lab;
    Strings offsets = {0};
    Instant first = days.end - days.start > MOST_DAYS * DAY ? days.end - MOST_DAYS * DAY : days.start;
    EvidenceTable *table = finding_table(diagnosis, finding, "offsets", "Offset from UTC", "from offset");
    const char *current = NULL;
    for (Instant day = period_shift(PERIOD_DAY, first, 0); day <= days.end; day += DAY) {
        const char *offset =
            offset_text(lab->arena, zone_offset(zones.items[0], zone_instant(zones.items[0], day + DAY / 2)));
        if (!text_equal(offset, current)) {
            table_add(diagnosis, table, datum_text(instant_date(lab->arena, day)));
            table_add(diagnosis, table, datum_text(offset));
        }
        if (!strings_contain(offsets, offset)) {
            LIST_PUSH(lab->arena, &offsets, offset);
        }
        current = offset;
    }
    finding_fact(diagnosis, finding, "offset", datum_text(current));
    finding_fact(diagnosis, finding, "zones", datum_texts(zones));
    return strings_join(lab->arena, offsets, " and ");
}

/* `shift` turns the input's hour into the other clock's. The second series is the rows whose day that changes. */
static void add_hours(Diagnosis *diagnosis, Finding *finding, const Suspect *suspect, int64_t shift)
{
    enum {
        QUARTERS = 96
    };
    Lab *lab = diagnosis->lab;
    Inputs inputs = suspect->variant.version->inputs;
    size_t at = 0;
    while (at < inputs.count && !(inputs.items[at].driving && inputs.items[at].vertex->source.event.sql)) {
        at++;
    }
    if (at == inputs.count) {
        return;
    }
    const Vertex *input = inputs.items[at].vertex;
    const char *from = lab_input(lab, &suspect->variant, input);
    TimeColumn event = input->source.event;
    const char *quarter = lab_text(lab, "%s - %d * %s", sql_floor_divide(lab->sql, "bp_time", DAY / SECOND / QUARTERS),
                                   QUARTERS, sql_floor_divide(lab->sql, "bp_time", DAY / SECOND));
    Rows rows = lab_query(
        lab,
        lab_text(
            lab,
            "select %s, count(*) from (select %s as bp_time from %s as t) as t where bp_time is not null group by 1",
            quarter, sql_epoch(lab->sql, event.sql, event.kind), from));
    int64_t counts[24][2] = {{0}};
    for (size_t i = 0; i < rows.count; i++) {
        int64_t time = rows_integer(&rows, i, 0) * (DAY / QUARTERS);
        counts[time / HOUR][floor_divide(time + shift, DAY) != 0] += rows_integer(&rows, i, 1);
    }
    EvidenceTable *table =
        finding_table(diagnosis, finding, "rows_by_hour", lab_text(lab, "Rows of %s by hour of day", input->label),
                      "hour same_day another_day");
    table->chart = true;
    for (int hour = 0; hour < 24; hour++) {
        table_add(diagnosis, table, datum_integer(hour));
        table_add(diagnosis, table, datum_integer(counts[hour][0]));
        table_add(diagnosis, table, datum_integer(counts[hour][1]));
    }
}

/* Shifting the batches also shifts which run reads what, so it may mend a late row by chance. A lacking row counts
 * only where batching alone loses it, or puts it where the next batch deletes it. */
static const char *harmed_by_batching(Diagnosis *diagnosis, const Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Measure batches = suspect_batches(diagnosis, suspect);
    Period size = suspect->variant.config.batch_size;
    Instant longest = period_shift(size, instant_of(2000, 1, 1, 0, 0, 0), 1) - instant_of(2000, 1, 1, 0, 0, 0);
    const char *displaced =
        warehouse_batch(lab->warehouse, &suspect->variant.config) == BATCH_MERGES
            ? "1 = 0"
            : lab_text(lab, "bp_event < %s or bp_event >= %s + %lld", batches.first, batches.first, epoch_of(longest));
    return lab_text(lab, "%s > 0 or %s = 0 or %s", suspect->sign, batches.count, displaced);
}

/* A merge puts each row in its place whichever batch gave it, so there a local day harms only what it changes. */
static bool is_harmless(Diagnosis *diagnosis, const Suspect *suspect, const Variant *local)
{
    Lab *lab = diagnosis->lab;
    if (warehouse_batch(lab->warehouse, &suspect->variant.config) != BATCH_MERGES) {
        return false;
    }
    Suspect trial = *suspect;
    trial.variant = *local;
    const char *in_utc = suspect_batches(diagnosis, suspect).count;
    const char *changes = lab_text(lab, "%s <> %s", in_utc, suspect_batches(diagnosis, &trial).count);
    return !ledger_count(&diagnosis->ledger, amount_where(lab, changes, "1"));
}

void cause_local_days(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Strings zones = local_midnight_zones(diagnosis, suspect);
    if (!zones.count) {
        return;
    }
    const char *zone = zones.items[0];
    Variant local = variant_with(lab, suspect->variant, (Edit){EDIT_ZONE, .text = zone});
    if (is_harmless(diagnosis, suspect, &local)) {
        return;
    }
    const char *amount =
        amount_where(lab, harmed_by_batching(diagnosis, suspect), suspect_mended_by(diagnosis, suspect, &local));
    Finding *finding = finding_claim(diagnosis, suspect, "utc_boundary", amount);
    suspect_adopt(diagnosis, suspect, &local);
    if (!finding) {
        return;
    }
    Window days = {lab->last_run, lab->last_run};
    finding_range(diagnosis, &days);
    const char *column = lab->event_time;
    const char *unit = period_name(local.config.batch_size);
    finding->subject = "local_days";
    finding_because(diagnosis, finding,
                    "%s is local time at %s, as in %s, while %s cuts its input at UTC's %s: each batch holds parts of "
                    "two local %ss.",
                    column, add_offsets(diagnosis, finding, zones, days), zone, suspect->name,
                    local.config.batch_size == PERIOD_HOUR ? "hours" : "midnight", unit);
    finding_fact(diagnosis, finding, "column", datum_text(column));
    finding_at_word(finding, suspect,
                    suspect->variant.version->vertex->node->code &&
                            strstr(suspect->variant.version->vertex->node->code, zone)
                        ? zone
                        : "event_time");
    finding_fix(
        diagnosis, finding,
        "dbt has no setting for the zone of batches. Compute the local time in a model upstream and make that column "
        "its event_time, so that input and result are cut alike. A replay with batches cut in %s fixed these rows.",
        zone);
    int64_t offset = zone_offset(zone, days.end);
    if (offset < 0) {
        finding->fix.text = lab_text(lab, "%s dbt's clock stays in UTC, so let lookback cover a further %s.",
                                     finding->fix.text, duration_text(lab->arena, -offset));
    }
    add_hours(diagnosis, finding, suspect, offset);
}

void cause_wall_clock(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Instant end = suspect_span(diagnosis, suspect).end;
    const char *beyond = lab_text(lab, "%s < 0 and bp_event >= %lld", suspect->sign, epoch_of(end));
    if (!ledger_count(&diagnosis->ledger, suspect_blame_where(diagnosis, suspect, beyond))) {
        return;
    }
    ArrivalGap gap = arrival_gap(lab, &suspect->variant);
    if (gap.share_ahead < LEAST_SHARE_AHEAD || !gap.zones.count || !arrival_gap_is_typical(lab, &gap)) {
        return;
    }
    const char *already_past =
        lab_text(lab, "%s and bp_event <= %lld", beyond, epoch_of(lab->last_run + gap.offset + MINUTE));
    Finding *finding =
        finding_claim(diagnosis, suspect, "utc_boundary", suspect_blame_where(diagnosis, suspect, already_past));
    if (!finding) {
        return;
    }
    finding->subject = "wall_clock";
    finding_because(diagnosis, finding,
                    "%s holds local time at %s, as in %s. Rows load up to %s before their time, so the newest lie "
                    "beyond the last batch of %s.",
                    gap.input->label, add_offsets(diagnosis, finding, gap.zones, gap.days), gap.zones.items[0],
                    duration_text(lab->arena, gap.lead), suspect->name);
    finding_fact(diagnosis, finding, "input", datum_text(gap.input->label));
    finding_at_word(finding, suspect, "event_time");
    finding_fix(diagnosis, finding,
                "Convert the time to UTC in a model upstream, and make that column the event_time. As it is, "
                "the newest rows wait for the first run after UTC reaches their time.");
    add_hours(diagnosis, finding, suspect, -gap.offset);
}
