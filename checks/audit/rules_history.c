/* History that only the model's table holds, and the setting that guards it. */
#include "checks/audit/rules.h"

static bool refuses_full_refresh(const Study *study)
{
    return json_is_false(json_object_get(study->model->config, "full_refresh"));
}

/* A source may keep its rows for less time than the lookback reaches. Keeping the table does not help then. */
Loss check_loss_in_next_run(const Check *check)
{
    const Study *study = check->study;
    Instant now = study->request->now;
    int64_t lookback = check->assessment->proposal.lookback;
    Window run = {period_shift(study->batch_size, now, -lookback), period_shift(study->batch_size, now, 1)};
    Instant begin = check->assessment->proposal.begin;
    if (study->model->under_dbt_2 && begin != NO_INSTANT && run.start < begin) {
        run.start = period_shift(study->batch_size, begin, 0);
    }
    return history_lost_by_backfill(check->arena, &check->assessment->measured.history, run,
                                    batch_replaces(study_batch_write(study)));
}

static const char *loss_in_next_run(const Check *check)
{
    int64_t lookback = check->assessment->proposal.lookback;
    Loss loss = check_loss_in_next_run(check);
    return loss.rows
               ? arena_printf(check->arena, " An ordinary run on microbatch, with lookback=%lld, loses %s of them.",
                              (long long)lookback, text_number(check->arena, loss.rows))
               : "";
}

void rule_history_only_in_table(Check *check)
{
    const Study *study = check->study;
    const History *history = &check->assessment->measured.history;
    if (!history->lost.rows) {
        return;
    }
    bool guarded = refuses_full_refresh(study);
    const char *in_next_run = loss_in_next_run(check);
    bool by_begin = history->kinds[LOSS_BEFORE_BEGIN].rows == history->lost.rows;
    const char *fix = guarded    ? "Keep the table, and keep full_refresh=false."
                      : by_begin ? "Move begin back before any full refresh, or keep the table."
                                 : "Keep the table, and set full_refresh=false to protect it.";
    Finding *finding = check_flag(check, study_place_of(study, guarded ? "full_refresh" : "materialized"), NULL, fix,
                                  "%s%s", history_describe(check->arena, history), in_next_run);
    finding->rows = history->lost.rows;
    /* Once it has moved with the guard on, nothing is left to do. */
    if (guarded && study->config.microbatch && !*in_next_run) {
        finding->severity = SEVERITY_INFO;
    }
}

void rule_full_refresh_off(Check *check)
{
    const Study *study = check->study;
    const Node *previous = check->assessment->request->previous;
    const History *history = &check->assessment->measured.history;
    if (!refuses_full_refresh(study) || history->lost.rows) {
        return;
    }
    bool is_safe = history_is_safe(history);
    const char *fix =
        is_safe ? "Leave it unset until the new table has been built and compared with the old one."
                : arena_printf(check->arena, "Keep it for now, as it is usually there to protect such rows. %s",
                               history_how_to_count(history));
    /* Where the old model had it too, the migration only kept the guard. */
    bool is_new = previous && !node_is_microbatch(previous) &&
                  (is_safe || !json_is_false(json_object_get(previous->config, "full_refresh")));
    check_flag(check, study_place_of(study, "full_refresh"), NULL, fix,
               "With full_refresh=false, --full-refresh silently runs only the lookback, so the table cannot be "
               "rebuilt to validate or repair the migration. %s",
               history_describe(check->arena, history))
        ->severity = is_new ? SEVERITY_WARNING : SEVERITY_INFO;
}
