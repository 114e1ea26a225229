#include "checks/verify/history.h"

#include "checks/verify/cut_inputs.h"

/* An input is read this far before the window, so that a few quiet days do not pass for its start. */
#define MARGIN (7 * DAY)

static bool shows_loss(const Lapse *lapse)
{
    return (lapse->is_history || lapse->shrinks) && !window_equal(lapse->window, ALL_TIME);
}

static bool ask_first_times(const Rebuild *rebuild, TimedInputs inputs, Rows *out, Error *err)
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
        strings_addf(sql.arena, &firsts, "select %s as bp_first from %s as bp_input", sql_epoch(sql, first, time->kind),
                     from);
    }
    const char *query = arena_printf(sql.arena, "select max(bp_first) from (%s) as bp_firsts",
                                     strings_join(sql.arena, firsts, "\nunion all "));
    return db_query_read_only(production->request->db, sql.arena, query, out, err);
}

bool history_horizon(const Rebuild *rebuild, Lapses lapses, Horizon *out, Error *err)
{
    bool any = false;
    for (size_t i = 0; i < lapses.count; i++) {
        any |= shows_loss(&lapses.items[i]);
    }
    TimedInputs inputs = any ? timed_inputs(rebuild->subject) : (TimedInputs){0};
    Rows first;
    *out = (Horizon){INT64_MIN, INT64_MIN, false};
    if (!inputs.count) {
        return true;
    }
    if (!ask_first_times(rebuild, inputs, &first, err)) {
        return false;
    }
    int64_t seconds = rows_text(&first, 0, 0) ? rows_integer(&first, 0, 0) : INT64_MAX;
    out->held_from = seconds > INT64_MAX / SECOND   ? INT64_MAX
                     : seconds < INT64_MIN / SECOND ? INT64_MIN
                                                    : seconds * SECOND;
    /* The day on which an input starts may simply be its first. Older losses show that it was cut off there. */
    for (size_t i = 0; i < lapses.count; i++) {
        const Lapse *lapse = &lapses.items[i];
        if (shows_loss(lapse) && (lapse->expired || lapse->window.end <= out->held_from)) {
            out->expired_until = out->held_from;
        }
    }
    return true;
}

void history_mark(const Subject *subject, Horizon horizon, Lapses lapses)
{
    /* A row for a user or a session sums up any times, whichever one it shows. */
    bool spans_times = !subject->time || subject_total(subject, subject->time->name);
    for (size_t i = 0; i < lapses.count; i++) {
        Lapse *lapse = &lapses.items[i];
        lapse->is_history |= lapse->shrinks && (spans_times || lapse->window.start < horizon.held_from);
        lapse->expired |= lapse->is_history && shows_loss(lapse) && lapse->window.start < horizon.expired_until;
        if (horizon.holds_all_values && lapse->kind == LAPSE_CHANGED) {
            lapse->is_history = lapse->expired = false;
        }
    }
}
