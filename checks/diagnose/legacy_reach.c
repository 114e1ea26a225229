#include "checks/diagnose/legacy_reach.h"

/* What the legacy model selects at the last run, if the run before it was a full refresh at `since`. */
static const char *query_after_pause(Lab *lab, Instant since)
{
    Variant variant = lab->legacy;
    Moment moment = lab_moment(lab, &variant, lab->last_run);
    moment.this_sql = lab_model_query(lab, lab_moment(lab, &variant, since), NULL);
    moment.this_exists = true;
    moment.full_refresh = false;
    return lab_model_query(lab, moment, NULL);
}

bool legacy_reach(Lab *lab, const char *event, int64_t *out)
{
    if (lab->legacy.config.microbatch || lab->runs.count < 2) {
        *out = lab->legacy.config.lookback;
        return lab->legacy.config.microbatch && lab->legacy.config.batch_size == lab->tested->period;
    }
    const char *query = query_after_pause(lab, lab->runs.items[lab->runs.count - 2]);
    Rows rows = lab_query_as(lab, lab->legacy.version,
                             lab_text(lab, "select min(%s) from %s as t where abs(%s) < %lld", event, query, event,
                                      (long long)SQL_EPOCH_INFINITY));
    if (!rows.count || !rows_text(&rows, 0, 0)) {
        return false;
    }
    *out = period_number(lab->tested->period, lab->last_run) -
           period_number(lab->tested->period, rows_integer(&rows, 0, 0) * SECOND);
    return *out >= 0;
}
