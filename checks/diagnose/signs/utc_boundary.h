/* What the three signs of utc_boundary share: a day column cut in a zone, timestamps shifted by an offset, and counts
 * that agree once days are cut in a zone. */
#ifndef CHECKS_DIAGNOSE_SIGNS_UTC_BOUNDARY_H
#define CHECKS_DIAGNOSE_SIGNS_UTC_BOUNDARY_H

#include "checks/diagnose/signs/list.h"

enum {
    QUARTER_HOUR = 900 /* seconds; every offset in use is a multiple */
};

/* A shared column that holds times. */
typedef struct {
    size_t index;
    bool may_be_day;   /* it is a date, or the one value that was read is a midnight */
    bool has_clock;    /* it has a time of day */
    const char *epoch; /* of a row of bp_difference */
} ColumnOfTimes;
typedef LIST(ColumnOfTimes) ColumnsOfTimes;

/* The event time comes first. */
ColumnsOfTimes utc_time_columns(const Inquiry *inquiry);
/* The window of the rows that are one row in two versions: they share the key, or else all but their times. */
const char *utc_twins(const Inquiry *inquiry, ColumnsOfTimes times);

/* A zone's offsets in seconds, at the start and the end of one of the days asked for. */
typedef struct {
    int64_t start;
    int64_t end;
} DayOffsets;

typedef bool ZoneTest(const void *evidence, const char *zone, const DayOffsets *offsets);

/* Whether any zone passes the test. If so, adds the facts `offset` and `zones`, in that order. */
bool utc_fit_zones(Arena *arena, DayNumbers days, ZoneTest *test, const void *evidence, Facts *facts);
/* As inquiry_claim. The draft has those facts, and a message that this goes on from to name the zones. The claim's
 * detail, if any, is the UTC hour. */
Finding *utc_claim(Diagnosis *diagnosis, Finding draft, Claim claim);
/* The UTC hour of a time in seconds. */
const char *utc_hour_of_day(Sql sql, const char *epoch);

#endif
