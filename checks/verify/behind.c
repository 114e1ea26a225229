#include "checks/verify/behind.h"

#include "checks/verify/pending.h"

Windows behind_times(Arena *arena, const Patient *patient)
{
    Windows times = {0};
    for (size_t i = 0; patient->examination && !patient->is_broken && i < patient->examination->lapses.count; i++) {
        const Lapse *lapse = &patient->examination->lapses.items[i];
        windows_add(arena, &times, lapse->pending ? lapse->window : (Window){0});
    }
    return times;
}

/* The next run of an old-style model is taken to reach its last day if it goes by max(), and else yesterday. */
static bool next_run_reaches(const Patient *patient, Instant start)
{
    const Subject *subject = patient->subject;
    Window next = pending_window(subject);
    if (next.start < next.end) {
        return start >= next.start;
    }
    int64_t day = subject->by_maximum ? examination_days_held(patient->examination).last
                                      : floor_divide(subject->next_run, DAY) - 1;
    return start != INT64_MIN && floor_divide(start, DAY) >= day;
}

Behind behind_find(const Production *production, const Patient *patients, const Treatment *treatments)
{
    Arena *arena = production->arena;
    size_t vertices = production->replay->graph.vertices.count;
    Windows *late = ARENA_ARRAY(arena, Windows, vertices); /* in it or above it */
    bool *matters = ARENA_ARRAY(arena, bool, vertices);    /* to a descendant */
    bool *suffers = ARENA_ARRAY(arena, bool, vertices);
    Behind found = {0};
    for (size_t i = 0; i < production->reach.count; i++) {
        const Vertex *vertex = production_vertex(production, production->reach.items[i]);
        const Treatment *treatment = &treatments[i];
        Windows *times = &late[vertex->index];
        for (size_t k = 0; k < vertex->reads.count; k++) {
            windows_add_all(arena, times, late[vertex->reads.items[k].vertex->index]);
        }
        bool spoils = false;
        for (size_t k = 0; k < times->count; k++) {
            spoils |= windows_overlap(treatment->changes, times->items[k]);
        }
        found.spoils_a_step |= spoils;
        suffers[vertex->index] = spoils || (times->count && patients[i].examination && !patients[i].is_broken &&
                                            !next_run_reaches(&patients[i], times->items[0].start));
        if (treatment->kind != TREATMENT_RUN && treatment->kind != TREATMENT_FULL_REFRESH) {
            windows_add_all(arena, times, behind_times(arena, &patients[i]));
        }
    }
    bool *catches_up = ARENA_ARRAY(arena, bool, production->reach.count);
    for (size_t i = production->reach.count; i-- > 0;) {
        const Vertex *vertex = production_vertex(production, production->reach.items[i]);
        for (size_t k = 0; k < vertex->reads.count; k++) {
            matters[vertex->reads.items[k].vertex->index] |= matters[vertex->index] || suffers[vertex->index];
        }
        catches_up[i] = matters[vertex->index] && behind_times(arena, &patients[i]).count;
        found.catches_up = catches_up[i] ? catches_up : found.catches_up;
    }
    return found;
}
