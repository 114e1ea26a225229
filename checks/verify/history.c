#include "checks/verify/history.h"

#include "checks/verify/cut_inputs.h"
#include "checks/verify/pending.h"

/* An input is read this far before the window, so that a few quiet days do not pass for its start. */
#define MARGIN (7 * DAY)

static bool shows_loss(const Lapse *lapse)
{
    return (lapse->is_history || lapse->shrinks) && !window_equal(lapse->window, ALL_TIME);
}

/* A changed row shows no sign of what it has lost, unless it has totals. */
static bool may_show_loss(const Subject *subject, const Lapse *lapse)
{
    return lapse->kind == LAPSE_CHANGED && !window_equal(lapse->window, ALL_TIME) &&
           (lapse->is_lowered || lapse->shrinks || !subject_has_amounts(subject));
}

/* After those that give the model its times. */
static TimedInputs with_joined_inputs(const Subject *subject, TimedInputs inputs)
{
    for (size_t i = 0; i < subject->vertex->reads.count; i++) {
        const Vertex *input = subject->vertex->reads.items[i].vertex;
        const char *name = input->node ? config_text(input->node, "event_time") : NULL;
        const Column *time = name ? columns_find(input->source.columns, name) : NULL;
        if (time && kind_is_time(time->kind) && !timed_inputs_have(inputs, input)) {
            LIST_PUSH(subject->production->arena, &inputs, (TimedInput){input, time});
        }
    }
    return inputs;
}

/* The latest start of the first `driving` inputs, and of all. An empty input has none. */
static bool ask_first_times(const Rebuild *rebuild, TimedInputs inputs, size_t driving, Rows *out, Error *err)
{
    const Production *production = rebuild->subject->production;
    Sql sql = production->sql;
    Moment moment = production_moment(production, rebuild->subject->vertex, rebuild->parents);
    Strings firsts = {0};
    for (size_t i = 0; i < inputs.count; i++) {
        const Column *time = inputs.items[i].time;
        const char *from = NULL;
        if (!moment_input(&moment, inputs.items[i].vertex, &from, err)) {
            return false;
        }
        from = rebuild->window.start > INT64_MIN
                   ? rows_within(sql, from, time, (Window){rebuild->window.start - MARGIN, INT64_MAX})
                   : sql_whole_table(sql, from, inputs.items[i].vertex->source.columns);
        const char *first = arena_printf(sql.arena, "min(%s)", sql_name(sql, time->name));
        strings_addf(sql.arena, &firsts, "select %d as bp_drives, %s as bp_first from %s as bp_input", i < driving,
                     sql_epoch(sql, first, time->kind), from);
    }
    const char *query = arena_printf(
        sql.arena, "select max(case when bp_drives = 1 then bp_first end), max(bp_first) from (%s) as bp_firsts",
        strings_join(sql.arena, firsts, "\nunion all "));
    return db_query_read_only(production->request->db, sql.arena, query, out, err);
}

static Instant read_start(const Rows *rows, size_t column, Instant if_none)
{
    int64_t seconds = rows_integer(rows, 0, column);
    return !rows_text(rows, 0, column)    ? if_none
           : seconds > INT64_MAX / SECOND ? INT64_MAX
           : seconds < INT64_MIN / SECOND ? INT64_MIN
                                          : seconds * SECOND;
}

bool history_horizon(const Rebuild *rebuild, Lapses lapses, Horizon *out, Error *err)
{
    const Subject *subject = rebuild->subject;
    Window next = pending_window(subject);
    bool any = false;
    for (size_t i = 0; i < lapses.count; i++) {
        const Lapse *lapse = &lapses.items[i];
        any |= shows_loss(lapse) || (may_show_loss(subject, lapse) && !window_covers(next, lapse->window));
    }
    TimedInputs driving = any ? timed_inputs(subject) : (TimedInputs){0};
    TimedInputs inputs = any ? with_joined_inputs(subject, driving) : driving;
    Rows first;
    *out = NO_HORIZON;
    if (!inputs.count) {
        return true;
    }
    if (!ask_first_times(rebuild, inputs, driving.count, &first, err)) {
        return false;
    }
    out->held_from = read_start(&first, 0, driving.count ? INT64_MAX : INT64_MIN);
    Instant joined_from = read_start(&first, 1, INT64_MIN);
    /* The day on which an input starts may simply be its first. Older losses show that it was cut off there. */
    for (size_t i = 0; i < lapses.count; i++) {
        const Lapse *lapse = &lapses.items[i];
        if (shows_loss(lapse) && (lapse->expired || lapse->window.end <= out->held_from)) {
            out->expired_until = out->held_from;
        }
        if (may_show_loss(subject, lapse) && lapse->window.end <= joined_from) {
            out->joined_from = joined_from;
        }
    }
    return true;
}

/* A row for a user or a session sums up any times, whichever one it shows. So does a running total. */
static bool spans_times(const Subject *subject)
{
    bool spans = !subject->time || subject_total(subject, subject->time->name);
    TimedInputs timed = subject->read_whole.count ? timed_inputs(subject) : (TimedInputs){0};
    for (size_t i = 0; i < subject->read_whole.count; i++) {
        spans |= timed_inputs_have(timed, production_vertex(subject->production, subject->read_whole.items[i]));
    }
    return spans;
}

void history_mark(const Subject *subject, Horizon horizon, Lapses lapses)
{
    bool spans = lapses.count && spans_times(subject);
    for (size_t i = 0; i < lapses.count; i++) {
        Lapse *lapse = &lapses.items[i];
        lapse->is_history |= lapse->shrinks && (spans || lapse->window.start < horizon.held_from);
        lapse->expired |= lapse->is_history && shows_loss(lapse) && lapse->window.start < horizon.expired_until;
        lapse->is_history |= may_show_loss(subject, lapse) && lapse->window.start < horizon.joined_from;
    }
}
