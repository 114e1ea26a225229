/* A replay reads its sources again and again. Where one changes meanwhile, the tables differ through no fault of either
 * model, so each source is summed up before the first play, and again before a difference is believed. */
#ifndef CHECKS_REPLAY_FINGERPRINTS_H
#define CHECKS_REPLAY_FINGERPRINTS_H

#include "replay/schedule.h"

typedef struct {
    Vertex *source;
    const char *query;
    const char *answer;
} Fingerprint;

typedef struct {
    LIST(Fingerprint) each;
    Strings changed; /* the sources that are now read from a copy */
} Fingerprints;

/* Of the rows that some run will see, so that newer ones may go on arriving. A listing only prices it. */
MUST_CHECK bool fingerprints_take(Replay *replay, const Schedules *schedules, Fingerprints *out, Error *err);
/* Copies each source that has changed to a scratch table, which later plays read. *any says whether one had. */
MUST_CHECK bool fingerprints_check(Replay *replay, Fingerprints *fingerprints, bool *any, Error *err);

#endif
