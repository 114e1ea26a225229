#include "checks/audit/first_run.h"

#include "dbt/batch.h"

enum {
    CHUNK_LIMIT = 24 /* commands worth printing */
};

static Window whole_history(const Assessment *assessment)
{
    const Study *study = &assessment->study;
    return (Window){period_shift(study->batch_size, assessment->proposal.begin, 0),
                    period_shift(study->batch_size, study->request->now, 1)};
}

/* What either way of rebuilding costs in rows, and what that means for the guard against it. */
static const char *price_of_rebuild(Arena *arena, const Assessment *assessment)
{
    const History *history = &assessment->measured.history;
    bool is_safe = history_is_safe(history);
    bool guarded = json_is_false(json_object_get(assessment->study.model->config, "full_refresh"));
    const char *guard = "";
    if (guarded && history->lost.rows) {
        guard = " full_refresh=false protects those rows, and makes dbt ignore the flag.";
    } else if (guarded && is_safe) {
        guard = " So full_refresh=false, which makes dbt ignore the flag, can be removed first.";
    } else if (guarded) {
        guard = " full_refresh=false is usually there to protect such history, and makes dbt ignore the flag.";
    }
    const char *count = history_how_to_count(history);
    return arena_printf(arena, "%s%s%s%s", history_describe(arena, history), *count ? " " : "", count, guard);
}

static const char *price_of_backfill(Arena *arena, const Assessment *assessment, Window gap)
{
    const History *history = &assessment->measured.history;
    const Warehouse *warehouse = assessment->study.request->warehouse;
    bool deletes = batch_replaces(study_batch_write(&assessment->study));
    Loss loss = history_lost_by_backfill(arena, history, gap, deletes);
    if (loss.rows) {
        return arena_printf(arena, " The backfill %s %s that the inputs no longer give (%s).",
                            deletes ? "loses" : "lowers the totals of", text_count(arena, loss.rows, "row"),
                            windows_text(arena, loss.days, PERIOD_DAY));
    }
    if (study_batch_write(&assessment->study) == BATCH_UNKNOWN) {
        return " If the adapter's batches delete, it also loses the rows of those days that the sources no longer "
               "hold.";
    }
    if (deletes && history->basis != HISTORY_COUNTED) {
        return arena_printf(arena,
                            " On %s it also deletes the rows of those days that the sources no longer hold. Those rows "
                            "were not counted.",
                            warehouse->title);
    }
    return "";
}

static FirstRun plan_full_refresh(Arena *arena, const Assessment *assessment)
{
    const Study *study = &assessment->study;
    FirstRun run = {.key = "full_refresh",
                    .title = "One full refresh",
                    .text = "Rebuilds the table from begin, batch by batch. The first batch replaces the old table, so "
                            "readers see part of the history until the last one ends.",
                    .batches = -1};
    if (assessment->proposal.begin != NO_INSTANT) {
        run.batches = batch_count(study->batch_size, whole_history(assessment));
    }
    strings_addf(arena, &run.commands, "dbt run --select %s --full-refresh",
                 text_shell_word(arena, study->model->name));
    return run;
}

static FirstRun plan_chunks(Arena *arena, const Assessment *assessment)
{
    const Study *study = &assessment->study;
    FirstRun run = {
        .key = "chunks",
        .title = "A rebuild in chunks",
        .text = "Builds the same batches with several commands, which you can run at different times and repeat. Give "
                "--full-refresh to the first command only, since it drops all that was built before.",
        .batches = -1};
    if (assessment->proposal.begin == NO_INSTANT) {
        const char *name = text_shell_word(arena, study->model->name);
        strings_addf(arena, &run.commands,
                     "dbt run --select %s --event-time-start BEGIN --event-time-end MIDDLE --full-refresh", name);
        strings_addf(arena, &run.commands, "dbt run --select %s --event-time-start MIDDLE --event-time-end TOMORROW",
                     name);
        return run;
    }
    Window history = whole_history(assessment);
    Period unit = study->batch_size;
    while (unit < PERIOD_YEAR && batch_count(unit, history) > CHUNK_LIMIT) {
        unit++;
    }
    int64_t units = batch_count(unit, history);
    int64_t step = unit == study->batch_size ? (units + 3) / 4 : (units + CHUNK_LIMIT - 1) / CHUNK_LIMIT;
    run.batches = batch_count(study->batch_size, history);
    for (Instant start = history.start; start < history.end;) {
        Instant end = period_shift(unit, start, step);
        const char *command =
            batch_backfill_command(arena, study->model->name, (Window){start, end < history.end ? end : history.end});
        strings_addf(arena, &run.commands, "%s%s", command, start == history.start ? " --full-refresh" : "");
        start = end;
    }
    return run;
}

static FirstRun plan_keeping(Arena *arena, const Assessment *assessment)
{
    const Study *study = &assessment->study;
    Instant newest = assessment->measured.table_newest;
    Instant last_run = newest == NO_INSTANT ? study->request->now - DAY : newest;
    Window gap = {period_shift(study->batch_size, last_run, -assessment->proposal.lookback),
                  period_shift(study->batch_size, study->request->now, 1)};
    const char *basis = newest == NO_INSTANT ? "yesterday. If the old model last ran before yesterday, start earlier"
                                             : arena_printf(arena, "the table's newest row, which is from %s",
                                                            instant_date(arena, newest));
    FirstRun run = {
        .key = "keep_table",
        .title = "Keep the table",
        .text = arena_printf(
            arena,
            "Microbatch counts its batches back from the time of the run, and not from the newest row of the table. So "
            "run one backfill to close the gap. It starts one lookback before %s. Older rows stay as the old model "
            "left them.%s%s",
            basis, price_of_backfill(arena, assessment, gap),
            assessment->proposal.partition_by && !text_equal_folded(study_partition(study, "field"), study->event_time)
                ? " The table must first be partitioned anew: copy it into one that is, with CREATE TABLE AS SELECT."
                : ""),
        .batches = batch_count(study->batch_size, gap)};
    LIST_PUSH(arena, &run.commands, batch_backfill_command(arena, study->model->name, gap));
    return run;
}

void first_runs_plan(Arena *arena, const Assessment *assessment, AuditRecord *record)
{
    bool is_safe = history_is_safe(&assessment->measured.history);
    FirstRun rebuilds[] = {plan_full_refresh(arena, assessment), plan_chunks(arena, assessment)};
    if (!is_safe) {
        LIST_PUSH(arena, &record->first_runs, plan_keeping(arena, assessment));
    }
    for (size_t i = 0; i < COUNT_OF(rebuilds); i++) {
        rebuilds[i].text = arena_printf(arena, "%s %s", rebuilds[i].text, price_of_rebuild(arena, assessment));
        LIST_PUSH(arena, &record->first_runs, rebuilds[i]);
    }
    if (is_safe) {
        LIST_PUSH(arena, &record->first_runs, plan_keeping(arena, assessment));
    }
}
