#include "checks/cutover/cutover.h"

PRINTF_LIKE(3, 4) static void caution(const Cutover *cutover, const char *model, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(cutover->arena, format, arguments);
    va_end(arguments);
    LIST_PUSH(cutover->arena, &cutover->out->cautions, (Caution){model, text});
}

static void caution_of_absence(const Cutover *cutover)
{
    bool *missing = ARENA_ARRAY(cutover->arena, bool, cutover->tables.count);
    for (size_t i = 0; i < cutover->tables.count; i++) {
        missing[i] = cutover->tables.items[i].is_missing;
    }
    Strings names = cutover_names(cutover, missing);
    if (names.count) {
        caution(
            cutover, NULL,
            "This target has no table for %s, so no backfill is planned and no row is counted. If production has one, "
            "run migrate with production's --target. Do not run --full-refresh there, since that may lose history.",
            strings_join(cutover->arena, names, ", "));
    }
}

static void caution_of_history(const Cutover *cutover, const OldTable *table)
{
    const Subject *subject = table->patient->subject;
    int64_t history = table_history(table);
    if (history) {
        const char *outside = arena_printf(cutover->arena, " No batch from begin=%s to the present holds %s of them.",
                                           instant_brief(cutover->arena, subject->config.begin),
                                           text_number(cutover->arena, table->outside_rows));
        caution(cutover, table->name,
                "%s holds %s%s that a rebuild would not give again.%s The runbook keeps this table. A --full-refresh "
                "would lose them, so %s full_refresh=false in its config.",
                table->name, table->is_whole ? "" : "at least ", text_count(cutover->arena, history, "row"),
                table->outside_rows ? outside : "", subject_sets_full_refresh(subject, false) ? "leave" : "set");
    } else if (!table->is_whole) {
        caution(cutover, table->name,
                "%s was examined only from %s on. Its older rows stay, and what a --full-refresh would lose of them is "
                "not known.",
                table->name, instant_brief(cutover->arena, table->patient->examination->rebuild.window.start));
    }
}

static void caution_of_old_values(const Cutover *cutover, const OldTable *table)
{
    Lapses lapses = table->patient->examination->lapses;
    Instant first = NO_INSTANT;
    int64_t changed = 0;
    int64_t missing = 0;
    for (size_t i = 0; i < lapses.count; i++) {
        const Lapse *lapse = &lapses.items[i];
        if (lapse_stays(table, lapse) && !lapse->is_history &&
            windows_overlap(table->patient->complaint.spared, lapse->window)) {
            first = first == NO_INSTANT ? lapse->window.start : first;
            changed += lapse->kind == LAPSE_CHANGED && lapse->extra ? lapse->rows : 0;
            missing += lapse->kind == LAPSE_MISSING ? lapse->rows : 0;
        }
    }
    if (changed) {
        Arena *arena = cutover->arena;
        caution(cutover, table->name,
                "%s has %s with other values than a rebuild gives%s. Those values may have been right when they were "
                "written, so the runbook keeps them. `batchproof verify %s --from %s` plans their repair.",
                table->name, text_count(arena, changed, "older row"),
                missing ? arena_printf(arena, ", and lacks %s beside them", text_count(arena, missing, "row")) : "",
                text_shell_word(arena, table->name), instant_date(arena, first));
    }
}

static void add_cautions(const Cutover *cutover, const RepairPlan *repair)
{
    caution_of_absence(cutover);
    for (size_t i = 0; i < cutover->tables.count; i++) {
        const OldTable *table = &cutover->tables.items[i];
        if (table->unknown) {
            caution(cutover, table->name,
                    "%s could not be compared with its rewrite: %s. Its table is kept, with no backfill. What a "
                    "--full-refresh would lose is not known.",
                    table->name, table->unknown);
        } else if (!table->is_missing) {
            caution_of_history(cutover, table);
            caution_of_old_values(cutover, table);
        }
    }
    for (size_t i = 0; i < repair->left.count; i++) {
        caution(cutover, repair->left.items[i].model, "%s",
                text_replace(cutover->arena, repair->left.items[i].why, "add --drop-deleted",
                             "use `batchproof verify --drop-deleted`"));
    }
}

static bool expires_in_next_run(const OldTable *table, const Lapse *lapse)
{
    (void)table;
    return lapse->pending && lapse->is_history && lapse->expired;
}

/* The replay sees only the rows that the sources still have, so it cannot show this. */
static void find_hazards(const Cutover *cutover, Hazards *out)
{
    Arena *arena = cutover->arena;
    for (size_t i = 0; i < cutover->tables.count; i++) {
        const OldTable *table = &cutover->tables.items[i];
        int64_t rows = table_rows(table, expires_in_next_run);
        if (!rows) {
            continue;
        }
        Finding finding = {.code = "migrate.loses_history",
                           .side = SIDE_MICROBATCH,
                           .rows = rows,
                           .lost_rows = rows,
                           .file = project_path(arena, cutover->request->before, table->before->path),
                           .fix.text = "Keep the source's rows for longer than the lookback, or give a shorter "
                                       "--lookback. If those rows may go, add --accept lost_rows."};
        finding.message =
            arena_printf(arena,
                         "Its lookback of %s reaches further back than its sources keep rows. The first "
                         "run would destroy %s that only its table holds, and each later run more.",
                         text_number(arena, table->patient->subject->config.lookback), text_count(arena, rows, "row"));
        LIST_PUSH(arena, out, (Hazard){table->model, finding});
    }
}

bool runbook_plan(Arena *arena, const CutoverRequest *request, Runbook *out, Hazards *hazards, Error *err)
{
    Cutover cutover = {arena, request, .out = out};
    RepairPlan repair = {0};
    *out = (Runbook){0};
    *hazards = (Hazards){0};
    bool ok = production_open(arena, &request->verify, request->moved, &cutover.production, err);
    cutover.patients = ARENA_ARRAY(arena, Patient, cutover.production.reach.count);
    ok = ok && cutover_examine(&cutover, err) && repair_plan(&cutover.production, cutover.patients, &repair, err);
    if (ok) {
        find_hazards(&cutover, hazards);
        add_cautions(&cutover, &repair);
        cutover_add_steps(&cutover, &repair);
        cutover_add_confirmation(&cutover);
        cutover_add_way_back(&cutover);
    }
    return production_close(&cutover.production, ok, err);
}
