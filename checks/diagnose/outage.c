#include "checks/diagnose/outage.h"

#include "checks/diagnose/diagnosis.h"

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

static Instant pause_start(const Lab *lab, int64_t periods)
{
    Instant last = lab->last_run;
    return period_shift(lab->tested->period, last, -periods) + (last - period_shift(lab->tested->period, last, 0));
}

/* Only as far as the legacy model got without a pause: one that loads whole days has not yet begun the last. */
static int64_t rows_since(Lab *lab, const char *from, const char *event, Instant since)
{
    const char *query = lab_text(lab,
                                 "select count(*) from %s as t where %s > %lld and %s <= %lld and %s <= (select "
                                 "max(%s) from %s as l)",
                                 from, event, epoch_of(since), event, epoch_of(lab->last_run), event, event,
                                 lab_replay(lab, &lab->legacy).sql);
    Rows rows = lab_query_as(lab, lab->legacy.version, query);
    return rows.count ? rows_integer(&rows, 0, 0) : 0;
}

/* A window outside is_incremental() cuts full refreshes too, which leaves a gap between the one at `since` and the
 * last. */
static bool has_rows_in_gap(Lab *lab, const char *from, const char *event, Instant since)
{
    Variant variant = lab->legacy;
    const char *earlier = lab_model_query(lab, lab_moment(lab, &variant, since), NULL);
    const char *query = lab_text(lab,
                                 "select 1 from %s as t where %s < (select min(%s) from %s as f) and %s > (select "
                                 "max(%s) from %s as e) limit 1",
                                 from, event, event, lab->full_refresh.sql, event, event, earlier);
    return lab_query_as(lab, lab->legacy.version, query).count > 0;
}

static bool survives(Lab *lab, const char *event, int64_t periods)
{
    Instant since = pause_start(lab, periods);
    const char *selected = query_after_pause(lab, since);
    if (rows_since(lab, selected, event, since) < rows_since(lab, lab->full_refresh.sql, event, since)) {
        return false;
    }
    Variant variant = lab->legacy;
    return !lab_reads_clock(lab, &variant) || !has_rows_in_gap(lab, lab_replay(lab, &lab->legacy).sql, event, since) ||
           has_rows_in_gap(lab, selected, event, since);
}

/* The longest pause that the replay has rows to try, in periods: one that starts after the oldest of them was there. */
static int64_t longest_pause(Lab *lab, const char *event)
{
    int64_t periods =
        period_number(lab->tested->period, lab->last_run) - period_number(lab->tested->period, lab->runs.items[0]);
    Variant variant = lab->legacy;
    for (; periods > 0; periods /= 2) {
        Instant since = pause_start(lab, periods);
        if (lab_query_as(lab, lab->legacy.version,
                         lab_text(lab, "select 1 from %s as t limit 1",
                                  lab_model_query(lab, lab_moment(lab, &variant, since), NULL)))
                .count) {
            return rows_since(lab, lab->full_refresh.sql, event, since) ? periods : 0;
        }
    }
    return 0;
}

static const char *probe_legacy(Lab *lab, const char *event, Finding *finding)
{
    const char *unit = period_name(lab->tested->period);
    int64_t tried = longest_pause(lab, event);
    if (!tried) {
        return NULL;
    }
    bool unlimited = survives(lab, event, tried);
    int64_t low = unlimited ? tried : 0;
    for (int64_t high = tried; high - low > 1;) {
        int64_t middle = (low + high) / 2;
        *(survives(lab, event, middle) ? &low : &high) = middle;
    }
    if (lab->failed) {
        return NULL;
    }
    const char *pause = text_count(lab->arena, low, unit);
    facts_add(lab->arena, &finding->facts, "legacy",
              datum_text(lab_text(lab, "%s%s", unlimited ? "at least " : "", pause)));
    return lab_text(lab,
                    unlimited ? "The legacy model caught up after the longest pause tried, %s."
                              : "The legacy model catches up after about %s between runs, and no more.",
                    pause);
}

static const char *by_lookback(Lab *lab, const ModelConfig *config, const char *side, Finding *finding)
{
    const char *pause = text_count(lab->arena, config->lookback, period_name(config->batch_size));
    facts_add(lab->arena, &finding->facts, side, datum_text(pause));
    return config->lookback
               ? lab_text(
                     lab,
                     "The %s model survives %s between runs; a longer pause can leave a hole until it is backfilled.",
                     side, pause)
               : lab_text(lab,
                          "With lookback=0 the %s model never returns to a batch, so it loses what arrives after a "
                          "batch's last run.",
                          side);
}

void outage_tolerance(Lab *lab, const char *event, bool probe, ModelReport *model)
{
    if (!lab->microbatch.config.microbatch) {
        return;
    }
    Finding finding = {.code = "outage_tolerance", .severity = SEVERITY_INFO, .side = SIDE_BOTH};
    const char *microbatch = by_lookback(lab, &lab->microbatch.config, "microbatch", &finding);
    const char *legacy = lab->legacy.config.microbatch ? by_lookback(lab, &lab->legacy.config, "legacy", &finding)
                         : probe                       ? probe_legacy(lab, event, &finding)
                                                       : NULL;
    if (lab->legacy.config.pre_hooks.count) { /* the probe runs none, and the query may need what they create */
        lab_forgive(lab);
    }
    finding.message = legacy ? lab_text(lab, "%s %s", microbatch, legacy) : microbatch;
    LIST_PUSH(lab->arena, &model->findings, finding);
}
