/* Chooses runs where the user has not: which stretches of the past to play, and at which times of day. */
#ifndef REPLAY_STRETCHES_H
#define REPLAY_STRETCHES_H

#include "replay/schedule.h"

/* Adds the main schedule and all others. */
MUST_CHECK bool stretches_choose(Replay *replay, const Calendar *calendar, const Arrivals *arrivals,
                                 Schedules *schedules, Error *err);
/* The usual number of runs, up to this one. */
Instants stretch_up_to(Arena *arena, const Calendar *calendar, Instant last);
/* For drills. The runs that the user gave, or else at least the usual number, over `duration`, where rows came most
 * steadily. */
Instants stretch_for_drills(Arena *arena, const Schedules *schedules, int64_t duration);
/* `runs`, and before them as many as it takes to cover `duration`, unless the user gave them. Of those, a batch has
 * only its first and its last. */
Instants stretch_begun_earlier(Arena *arena, const Schedules *schedules, Instants runs, int64_t duration);
/* The index of the first run in whose period rows came, and in the next one too; else 0. */
size_t stretch_first_busy_run(const Schedules *schedules, Instants runs);
/* Whether there is a run before `time` and one at or after it. */
bool runs_cover(Instants runs, Instant time);

#endif
