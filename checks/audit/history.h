/* The rows that only a model's table still holds, which a full refresh on microbatch would lose. */
#ifndef CHECKS_AUDIT_HISTORY_H
#define CHECKS_AUDIT_HISTORY_H

#include "base/text.h"
#include "base/windows.h"

typedef enum {
    HISTORY_UNKNOWN,  /* there is no database, or it refused */
    HISTORY_NO_TABLE, /* in this target, which says nothing of production's */
    HISTORY_BY_DAYS,  /* the model's query could not be run, so only days that its inputs lack are counted */
    HISTORY_COUNTED,
} HistoryBasis;

/* A row is lost for the first of these that holds. */
typedef enum {
    LOSS_NO_TIME,      /* its event time is NULL, which no batch reads */
    LOSS_EXPIRED,      /* it is older than the inputs */
    LOSS_REMOVED,      /* it is newer, but the model's query does not give it again */
    LOSS_BEFORE_BEGIN, /* the inputs have it, but no batch reads it */
    LOSS_LOWER_TOTALS, /* it is given again, but sums up fewer rows */
    LOSS_IN_PARENT,    /* a parent's table has it, and the sources above that do not */
    LOSS_KINDS,
} LossKind;

typedef struct {
    int64_t rows;
    Windows days; /* of their event times; none for LOSS_NO_TIME */
} Loss;

/* The table's rows of one hour. */
typedef struct {
    Instant hour; /* NO_INSTANT for NULL event times */
    int64_t rows;
    int64_t lost[LOSS_KINDS];
} HeldHour;

typedef struct {
    HistoryBasis basis;
    const char *table; /* its name; NULL without a database */
    int64_t table_rows;
    Loss lost; /* of every kind; 0 rows says nothing where the basis is HISTORY_UNKNOWN */
    Loss kinds[LOSS_KINDS];
    Instant begin; /* that LOSS_BEFORE_BEGIN goes by, or NO_INSTANT */
    LIST(HeldHour) hours;
} History;

/* Whether it is known that a full refresh loses no row. */
bool history_is_safe(const History *history);
/* What running the batches of `window` again loses, with the parents' tables as they are. A batch that only merges
 * deletes no row, but lowers totals all the same. */
Loss history_lost_by_backfill(Arena *arena, const History *history, Window window, bool deletes);
/* Sentences on what a full refresh loses: how many rows, of which days and why; or that this is not known. */
NEVER_NULL const char *history_describe(Arena *arena, const History *history);
/* A sentence on how to get the exact number; empty where it is known. */
NEVER_NULL const char *history_how_to_count(const History *history);

#endif
