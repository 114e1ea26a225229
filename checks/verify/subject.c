#include "checks/verify/subject.h"

#include "checks/arguments.h"
#include "dbt/batch.h"
#include "model/ancestry.h"
#include "model/run_stamps.h"
#include "replay/strategy/strategy.h"

enum {
    USUAL_BATCHES = 30
};

static bool has_all(Columns columns, Strings names)
{
    for (size_t i = 0; i < names.count; i++) {
        if (!columns_find(columns, names.items[i])) {
            return false;
        }
    }
    return names.count > 0;
}

/* A unique_key can also be an expression. */
static Strings choose_key(const Subject *subject)
{
    const Node *node = subject->vertex->node;
    if (has_all(subject->columns, subject->settings.comparison.key)) {
        return subject->settings.comparison.key;
    }
    if (has_all(subject->columns, subject->config.unique_key)) {
        return subject->config.unique_key;
    }
    for (size_t i = 0; i < node->unique_keys.count; i++) {
        if (has_all(subject->columns, node->unique_keys.items[i])) {
            return node->unique_keys.items[i];
        }
    }
    return (Strings){0};
}

static bool may_hold_times(const Column *column)
{
    return column && (kind_is_time(column->kind) || column->kind == KIND_UNTYPED);
}

/* A row that sums up a user or a session changes long after its first time. Its last time moves with it. */
static const Column *moving_time(const Subject *subject, const Column *guess)
{
    if (!guess || subject_total(subject, guess->name) != TOTAL_LEAST) {
        return guess;
    }
    for (size_t i = 0; i < subject->columns.count; i++) {
        if (subject->totals[i] == TOTAL_GREATEST && kind_is_time(subject->columns.items[i].kind)) {
            return &subject->columns.items[i];
        }
    }
    return NULL;
}

/* Any column would do to cut both sides alike, so a guess can narrow the check, and cannot mislead it. */
static bool choose_time(Subject *subject, const Study *study, Error *err)
{
    const char *asked = subject->settings.comparison.event_time;
    const char *given = subject->config.microbatch || !asked || !columns_find(subject->columns, asked)
                            ? subject->config.event_time
                            : asked;
    Column found;
    if (given) {
        subject->time = columns_find(subject->columns, given);
        return argument_time_column(subject->production->arena, subject->columns, "event time", given,
                                    subject->vertex->label, &found, err);
    }
    const Column *guess =
        moving_time(subject, study && study->event_time ? columns_find(subject->columns, study->event_time) : NULL);
    ModelReader *reader = subject->vertex->home->reader;
    subject->time_is_guessed =
        may_hold_times(guess) && model_run_stamp(reader, subject->vertex->node, guess->name) != RUN_STAMP_FRESH;
    subject->time = subject->time_is_guessed ? guess : NULL;
    return true;
}

static bool tells_rows_apart(const Subject *subject, const Column *column)
{
    Strings key = subject->config.unique_key;
    const char *partition = partitioning_text(&subject->config, "field");
    bool tells = column == subject->time || (partition && columns_find(subject->columns, partition) == column);
    for (size_t i = 0; i < key.count; i++) {
        tells |= columns_find(subject->columns, key.items[i]) == column && may_hold_times(column);
    }
    return tells;
}

static void find_stamps(Subject *subject)
{
    Arena *arena = subject->production->arena;
    for (size_t i = 0; i < subject->columns.count; i++) {
        const Column *column = &subject->columns.items[i];
        RunStamp stamp = model_run_stamp(subject->vertex->home->reader, subject->vertex->node, column->name);
        if (stamp && !tells_rows_apart(subject, column)) {
            LIST_PUSH(arena, &subject->stamps, column->name);
        } else if (stamp == RUN_STAMP_FRESH) {
            subject->unverifiable = arena_printf(
                arena, "it keeps its rows apart by %s, which is the time of the run that wrote them", column->name);
        }
    }
}

/* Each batch labels all of its inputs with its own time, and reads nothing by that. */
static bool labels_batches(const Study *study)
{
    const Reading *reading = study->full;
    const char *rest = outline_text(study->arena, reading->outline, (Span){0, reading->outline->tokens.count});
    Spans labels =
        lineage_formulas(&reading->lineage, reading->outline->root, name_unquoted(study->arena, study->event_time));
    for (size_t i = 0; i < labels.count; i++) {
        for (size_t k = 0; k < reading->selects.count; k++) {
            for (size_t n = 0; n < reading->selects.items[k]->items.count; n++) {
                const SelectItem *item = &reading->selects.items[k]->items.items[n];
                if (item->name && item->expression.start == labels.items[i].start) {
                    const char *label = outline_text(study->arena, reading->outline, item->expression);
                    rest =
                        text_replace(study->arena, rest, arena_printf(study->arena, "%s as %s", label, item->name), "");
                }
            }
        }
    }
    bool cuts = false;
    for (size_t i = 0; i < study->inputs.count; i++) {
        cuts |= study->inputs.items[i].event_time && !study->inputs.items[i].opted_out;
    }
    return reading->knows_batch && !cuts && study->inputs.count && !reading_names_batch(rest);
}

static bool copies_its_inputs(const Subject *subject, const Study *study)
{
    const VerifyRequest *request = subject->production->request;
    const ModelConfig *config = &subject->config;
    if (config->microbatch) {
        return labels_batches(study);
    }
    bool replaces = strategy_merges_by_key(request->warehouse, config) ||
                    strategy_overwrites_table(study->arena, request->project, request->warehouse, config);
    return !replaces && subject->stamps.count &&
           (study_takes_snapshots(study) || text_equal(study->full->rendered.sql, study->incremental->rendered.sql));
}

static void apply_study(Subject *subject, const Study *study)
{
    const Reading *later = study->incremental;
    BoundKind bound = study->filter ? study->filter->bound.kind : BOUND_NONE;
    Span all = {0, later->outline->tokens.count};
    bool reads_own = scope_find_own(&later->scope, all) < all.end || reading_own_query(later);
    subject->is_same_when_incremental = !reads_own && text_equal(study->full->rendered.sql, later->rendered.sql) &&
                                        strings_equal(study->full->rendered.queries, later->rendered.queries);
    subject->by_maximum = !subject->config.microbatch && bound == BOUND_WATERMARK;
    subject->carries_forward =
        subject->config.microbatch && reads_own && bound != BOUND_WATERMARK && bound != BOUND_ANTI_JOIN;
    for (size_t i = 0; i < later->rendered.inputs.count; i++) {
        if (later->rendered.inputs.items[i].opted_out) {
            LIST_PUSH(study->arena, &subject->read_whole, later->rendered.inputs.items[i].node);
        }
    }
    if (copies_its_inputs(subject, study)) {
        subject->unverifiable = "each run adds a copy of its inputs as they are then";
    }
}

static const char *choose_load_column(const Subject *subject)
{
    Ancestors above = model_ancestors(subject->vertex->home->reader, subject->vertex->node,
                                      subject->time ? subject->time->name : NULL);
    for (size_t i = 0; subject->time && i < subject->columns.count; i++) {
        const Column *column = &subject->columns.items[i];
        bool fits = name_role(column->name) == ROLE_LOAD_TIME;
        for (size_t k = 0; k < above.count; k++) {
            const Node *node = above.items[k].driving ? above.items[k].node : NULL;
            fits |= node && text_equal_folded(node->loaded_at_field, column->name);
        }
        if (fits && column != subject->time && may_hold_times(column) &&
            !strings_contain(subject->stamps, column->name)) {
            return column->name;
        }
    }
    return NULL;
}

static bool read_config(Subject *subject, const Node *model, Error *err)
{
    const Production *production = subject->production;
    const VerifyRequest *request = production->request;
    const Node *today = NULL;
    return (render_config(production->arena, request->project, model, request->now, &today, err) &&
            config_read(production->arena, today, &subject->config, err)) ||
           error_locate(err, vertex_file(production->arena, subject->vertex), 0);
}

bool subject_open(const Production *production, const Node *model, Subject *out, Error *err)
{
    Arena *arena = production->arena;
    const VerifyRequest *request = production->request;
    *out = (Subject){.production = production, .vertex = production_vertex(production, model)};
    if (model->python) {
        out->unverifiable = "it is a Python model";
        return true;
    }
    if (!read_config(out, model, err) || !request->settings(request->context, model, &out->settings, err) ||
        !production_locate(production, out->vertex, true, err)) {
        return false;
    }
    out->table = out->vertex->source.table;
    out->columns = out->vertex->source.columns;
    out->key = choose_key(out);
    out->totals = ARENA_ARRAY(arena, Total, out->columns.count);
    for (size_t i = 0; i < out->columns.count; i++) {
        out->totals[i] = model_total(out->vertex->home->reader, model, out->columns.items[i].name);
    }
    out->next_run = out->settings.schedule ? cron_next(out->settings.schedule, request->now) : request->now;
    /* A template that needs the database may not be readable without it, and is verified all the same. */
    ReadRequest *reading = ARENA_NEW(arena, ReadRequest);
    *reading = read_request(out->vertex->home->reader, model);
    Study study;
    Error unreadable;
    bool studied = study_model(arena, reading, &study, &unreadable);
    out->period = out->config.microbatch ? out->config.batch_size : studied ? study.batch_size : PERIOD_DAY;
    out->period = out->config.microbatch || out->period > PERIOD_HOUR ? out->period : PERIOD_DAY;
    if (!choose_time(out, studied ? &study : NULL, err)) {
        return false;
    }
    find_stamps(out);
    out->loaded_at = choose_load_column(out);
    if (studied) {
        apply_study(out, &study);
    }
    return true;
}

Window subject_window(const Subject *subject)
{
    const VerifyRequest *request = subject->production->request;
    if (!subject->time) {
        return ALL_TIME;
    }
    Window window = {request->from == NO_INSTANT ? period_shift(subject->period, request->now, -USUAL_BATCHES)
                                                 : period_shift(subject->period, request->from, 0),
                     INT64_MAX};
    if (subject->config.microbatch) {
        Window built = batch_span(&subject->config, request->now, true);
        window = (Window){window.start > built.start ? window.start : built.start, built.end};
    }
    return window;
}

bool subject_has_amounts(const Subject *subject)
{
    bool any = false;
    for (size_t i = 0; i < subject->columns.count; i++) {
        any |= subject->totals[i] == TOTAL_COUNT || subject->totals[i] == TOTAL_SUM;
    }
    return any;
}

Total subject_total(const Subject *subject, const char *column)
{
    const Column *found = columns_find(subject->columns, column);
    return found ? subject->totals[found - subject->columns.items] : TOTAL_NONE;
}

bool subject_sets_full_refresh(const Subject *subject, bool value)
{
    const json_t *setting = model_setting(&subject->config, "full_refresh");
    return json_is_boolean(setting) && json_is_true(setting) == value;
}

const char *rows_within(Sql sql, const char *from, const Column *time, Window window)
{
    const char *name = sql_name(sql, time->name);
    Strings bounds = {0};
    if (window.start > INT64_MIN) {
        LIST_PUSH(sql.arena, &bounds, sql_time_compare(sql, name, time->kind, ">=", window.start));
    }
    if (window.end < INT64_MAX) {
        LIST_PUSH(sql.arena, &bounds, sql_time_compare(sql, name, time->kind, "<", window.end));
    }
    Strings ways = {0};
    LIST_PUSH(sql.arena, &ways, strings_join(sql.arena, bounds, " and "));
    if (window.end == INT64_MAX) {
        strings_addf(sql.arena, &ways, "%s is null", name);
    }
    const char *unreadable = sql_time_unreadable(sql, name, time->kind);
    if (unreadable) { /* for the comparison to refuse */
        LIST_PUSH(sql.arena, &ways, unreadable);
    }
    return arena_printf(sql.arena, "(select * from %s as bp_timed where %s)", from,
                        strings_join(sql.arena, ways, " or "));
}

const char *subject_within(const Subject *subject, const char *from, Columns columns, Window window)
{
    Sql sql = subject->production->sql;
    const Column *time = subject->time ? columns_find(columns, subject->time->name) : NULL;
    if (!time || window_equal(window, ALL_TIME)) {
        return from;
    }
    return rows_within(sql, from, time, window);
}
