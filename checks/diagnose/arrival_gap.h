/* The smallest gap between a driving row's event time and its load time, which gives wall-clock times away: rows that
 * load nine hours before they happen are at +09:00. */
#ifndef CHECKS_DIAGNOSE_ARRIVAL_GAP_H
#define CHECKS_DIAGNOSE_ARRIVAL_GAP_H

#include "checks/diagnose/lab.h"

typedef struct {
    const Vertex *input; /* NULL where no driving input has both times */
    const char *from;    /* its rows at the last run */
    int64_t lead;        /* the most by which an event time is ahead of its load, within the range of zones */
    double share_ahead;  /* of the rows */
    Strings zones;       /* a few of those that fit every day most closely */
    int64_t offset;      /* theirs, at the last run */
    Window days;         /* that were measured */
} ArrivalGap;

/* The input that it measures, or NULL. */
const Vertex *timed_driver(const Version *version);
ArrivalGap arrival_gap(Lab *lab, const Variant *variant);
/* Whether rows come that soon at many hours of the day. After a nightly load, the gap says only when that runs. */
bool arrival_gap_is_steady(Lab *lab, const ArrivalGap *gap);
/* Whether most rows that are ahead of their load are about that far ahead. Bookings are ahead by all sorts of times. */
bool arrival_gap_is_typical(Lab *lab, const ArrivalGap *gap);

#endif
