#include "checks/diagnose/local_midnight.h"

#include "base/zone.h"
#include "checks/diagnose/zones.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_BOUNDARIES = 16
};

/* More than any offset. */
#define PROBE_LENGTH (2 * DAY)

typedef struct {
    const char *zone;
    Instant cut; /* its midnight at the boundary in hand */
} Candidate;
typedef LIST(Candidate) Candidates;

/* The batch boundaries that a row of the result crossed. */
static Instants crossed_boundaries(Diagnosis *diagnosis, const Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    const char *event = ledger_event(&diagnosis->ledger, suspect->shape);
    Rows batches = lab_query(
        lab, lab_text(lab, "select bp_step, min(%s), max(%s) from %s where %s is not null group by 1 order by 1", event,
                      event, lab_batch_by_batch(lab, &suspect->variant, (Window){0}).sql, event));
    Instants boundaries = {0};
    for (size_t i = 0; i < batches.count; i++) {
        Instant start = rows_integer(&batches, i, 0) * SECOND;
        Instant end = period_shift(suspect->variant.config.batch_size, start, 1);
        if (rows_integer(&batches, i, 1) < epoch_of(start)) {
            LIST_PUSH(lab->arena, &boundaries, start);
        } else if (rows_integer(&batches, i, 2) >= epoch_of(end)) {
            LIST_PUSH(lab->arena, &boundaries, end);
        }
    }
    return boundaries;
}

/* Whether the inputs just after `cut` give a row from before the boundary; or those just before it, one from after. */
static bool spills(Diagnosis *diagnosis, const Suspect *suspect, Instant boundary, Instant cut, bool after)
{
    Lab *lab = diagnosis->lab;
    Window window = after ? (Window){cut, cut + PROBE_LENGTH} : (Window){cut - PROBE_LENGTH, cut};
    Moment moment = lab_moment(lab, &suspect->variant, lab->last_run);
    moment.batch = moment.filter = &window;
    const char *query =
        lab_text(lab, "select 1 from %s as t where %s %s %lld limit 1", lab_model_query(lab, moment, NULL),
                 ledger_event(&diagnosis->ledger, suspect->shape), after ? "<" : ">=", epoch_of(boundary));
    return lab_query_as(lab, suspect->variant.version, query).count > 0;
}

/* The first candidate, by cut, that is not too early; or with `too_late` the first that is too late. */
static size_t bisect(Diagnosis *diagnosis, const Suspect *suspect, Instant boundary, Candidates sorted, bool too_late)
{
    size_t low = 0;
    size_t high = sorted.count;
    while (low < high) {
        Instant cut = sorted.items[(low + high) / 2].cut;
        bool reached = spills(diagnosis, suspect, boundary, cut, !too_late) == too_late;
        while (reached && high > low && sorted.items[high - 1].cut >= cut) {
            high--;
        }
        while (!reached && low < high && sorted.items[low].cut <= cut) {
            low++;
        }
    }
    return low;
}

static int by_cut(const void *a, const void *b)
{
    const Candidate *first = a;
    const Candidate *second = b;
    int order = (first->cut > second->cut) - (first->cut < second->cut);
    return order ? order : strcmp(first->zone, second->zone); /* not every qsort is stable */
}

static void narrow(Diagnosis *diagnosis, const Suspect *suspect, Instant boundary, Candidates *candidates)
{
    for (size_t i = 0; i < candidates->count; i++) {
        candidates->items[i].cut = zone_instant(candidates->items[i].zone, boundary);
    }
    qsort(candidates->items, candidates->count, sizeof(Candidate), by_cut);
    size_t early = bisect(diagnosis, suspect, boundary, *candidates, false);
    candidates->items += early;
    candidates->count -= early;
    candidates->count = bisect(diagnosis, suspect, boundary, *candidates, true);
}

/* Zones that the query, its header or the session names. They are tested like any other, and only break ties. */
static Strings named_zones(Diagnosis *diagnosis, const Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Window batch = suspect_span(diagnosis, suspect);
    Moment moment = lab_moment(lab, &suspect->variant, lab->last_run);
    moment.batch = moment.filter = &batch;
    const char *header = suspect->variant.config.sql_header;
    Tokens tokens = sql_code_tokens(lab->arena, &lab->sql.dialect->lexicon,
                                    lab_text(lab, "%s\n%s", lab_model_query(lab, moment, NULL), header ? header : ""));
    Strings zones = {0};
    for (size_t i = 0; i <= tokens.count; i++) {
        const char *text = i == tokens.count                      ? db_time_zone(lab->replay->db)
                           : tokens.items[i].kind == TOKEN_STRING ? token_text(lab->arena, tokens.items[i])
                                                                  : NULL;
        const char *zone = text ? zone_find(lab->arena, text) : NULL;
        if (zone && !strings_contain(zones, zone)) {
            LIST_PUSH(lab->arena, &zones, zone);
        }
    }
    return zones;
}

/* A named zone first, then one of the offset that most of them share. */
static Strings likeliest_first(Arena *arena, Candidates candidates, Strings named)
{
    Instant commonest = 0;
    for (size_t i = 0, run = 0, longest = 0; i < candidates.count; i++) {
        run = i && candidates.items[i].cut == candidates.items[i - 1].cut ? run + 1 : 1;
        if (run > longest) {
            longest = run;
            commonest = candidates.items[i].cut;
        }
    }
    Strings zones = {0};
    Strings usual = {0};
    for (size_t i = 0; i < candidates.count; i++) {
        LIST_PUSH(arena, candidates.items[i].cut == commonest ? &usual : &zones, candidates.items[i].zone);
    }
    if (!usual.count) {
        return usual;
    }
    strings_sort(usual);
    LIST_PUSH(arena, &named, zones_to_name(arena, usual, (Strings){0}).items[0]);
    for (size_t i = 0; i < usual.count; i++) {
        LIST_PUSH(arena, &zones, usual.items[i]);
    }
    return zones_to_name(arena, zones, named);
}

Strings local_midnight_zones(Diagnosis *diagnosis, const Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Instants boundaries = crossed_boundaries(diagnosis, suspect);
    if (!boundaries.count) {
        return (Strings){0};
    }
    Strings named = named_zones(diagnosis, suspect);
    Strings names = zone_names(lab->arena);
    Candidates candidates = {0};
    for (size_t i = 0; i < names.count + named.count; i++) {
        const char *zone = i < names.count ? names.items[i] : named.items[i - names.count];
        if (i < names.count || !strings_contain(names, zone)) {
            LIST_PUSH(lab->arena, &candidates, (Candidate){zone, 0});
        }
    }
    size_t probes = boundaries.count < MOST_BOUNDARIES ? boundaries.count : MOST_BOUNDARIES;
    for (size_t i = 0; candidates.count && i < probes; i++) {
        narrow(diagnosis, suspect, boundaries.items[probes > 1 ? i * (boundaries.count - 1) / (probes - 1) : 0],
               &candidates);
    }
    return lab->failed ? (Strings){0} : likeliest_first(lab->arena, candidates, named);
}
