#include "checks/drills/victims.h"

#include "checks/drills/harm.h"
#include "replay/arrivals.h"

enum {
    MOST_BATCHES_SEARCHED = 24,
    MOST_SETS_TRIED = 3,
};

static bool is_timed(const Vertex *input)
{
    return input->source.loaded.sql && input->source.event.sql;
}

const Vertex *victims_as_legacy_reads(const Drillee *drillee, const Vertex *input)
{
    const Vertex *old = input->side == SIDE_BOTH ? input : input->twin;
    return old && is_timed(old) && version_input(drillee->legacy.version, old) ? old : NULL;
}

const char *victims_obstacle(const Drillee *drillee, const Vertex *input)
{
    if (!input->source.event.sql) {
        return drill_text(drillee, "no column of %s is the model's event time", input->label);
    }
    if (input->source.snapshot) {
        return drill_text(drillee, "%s is a snapshot", input->label);
    }
    if (!version_input(drillee->microbatch.version, input) || !victims_as_legacy_reads(drillee, input)) {
        return drill_text(drillee, "only one version gets its rows from %s", input->label);
    }
    return NULL;
}

Drilled victims_drill_each_input(Drillee *drillee, Drilled (*drill)(Drillee *, const Vertex *input))
{
    Inputs inputs = drillee->microbatch.version->inputs;
    Drilled worst = not_drilled(drillee, "the model's rows do not come from an input that is loaded over time");
    Strings left_out = {0};
    for (size_t i = 0; i < inputs.count; i++) {
        const Vertex *input = inputs.items[i].vertex;
        if (!inputs.items[i].driving || !input->source.loaded.sql) {
            continue;
        }
        const char *obstacle = victims_obstacle(drillee, input);
        Drilled drilled = obstacle ? not_drilled(drillee, "%s", obstacle) : drill(drillee, input);
        if (drilled.record.not_drilled) {
            LIST_PUSH(drillee->field->arena, &left_out, drilled.record.not_drilled);
        }
        worst = drilled_is_worse(&drilled, &worst) ? drilled : worst;
    }
    const char *why = left_out.count ? strings_join(drillee->field->arena, left_out, "; ") : NULL;
    if (why) {
        *(worst.record.not_drilled ? &worst.record.not_drilled : &worst.record.left_out) = why;
    }
    return worst;
}

static const char *is_among(Sql sql, const Vertex *input, Window events, Instant since)
{
    TimeColumn event = input->source.event;
    TimeColumn loaded = input->source.loaded;
    return arena_printf(sql.arena, "%s and %s and %s", sql_time_compare(sql, event.sql, event.kind, ">=", events.start),
                        sql_time_compare(sql, event.sql, event.kind, "<", events.end),
                        sql_time_compare(sql, loaded.sql, loaded.kind, ">", since));
}

static VictimSets parts_of_batches(const Drillee *drillee, const Vertex *input, Instants runs, int64_t first,
                                   int64_t count)
{
    Period period = drillee->tested->period;
    VictimSets parts = {0};
    for (int64_t batch = first; batch < first + count; batch++) {
        Window whole = {period_start(period, batch), period_start(period, batch + 1)};
        Instant cut = whole.start;
        for (size_t i = 0; i < runs.count && runs.items[i] < whole.end; i++) {
            cut = runs.items[i] >= whole.start ? (floor_divide(runs.items[i], SECOND) + 1) * SECOND : cut;
        }
        const Window windows[] = {[BEFORE_THE_RUN] = {whole.start, cut}, [AFTER_THE_RUN] = {cut, whole.end}};
        for (BatchPart part = BEFORE_THE_RUN; part <= AFTER_THE_RUN; part++) {
            if (windows[part].start < windows[part].end && windows[part].end > runs.items[0] + SECOND) {
                LIST_PUSH(drillee->field->arena, &parts,
                          (Victims){input, part, windows[part], .since = runs.items[0], .batch = batch});
            }
        }
    }
    return parts;
}

/* A row for each part that has any: its index, its first and last event time, its first load, its rows and those in
 * the half. */
static Rows take_census(const Drillee *drillee, const Vertex *input, VictimSets parts)
{
    Field *field = drillee->field;
    Sql sql = field->sql;
    const Source *source = &input->source;
    Text part = {.arena = sql.arena};
    for (size_t i = 0; i < parts.count; i++) {
        text_addf(&part, " when %s then %zu",
                  sql_time_compare(sql, source->event.sql, source->event.kind, "<", parts.items[i].events.end), i);
    }
    Window all = {parts.items[0].events.start, parts.items[parts.count - 1].events.end};
    InputQuery query = {.columns = "bp_part, min(bp_event), max(bp_event), min(bp_loaded), count(*), sum(bp_half)",
                        .time = source->loaded,
                        .extras =
                            arena_printf(sql.arena, "case%s end as bp_part, case when %s then 1 else 0 end as bp_half",
                                         text_string(&part), field_one_row_in(field, input, 2)),
                        .condition = is_among(sql, input, all, parts.items[0].since),
                        .rest = "group by bp_part order by bp_part"};
    Rows rows = {0};
    return !field->failed && field_check(field, arrivals_ask(field->replay, input, &query, &rows, &field->err))
               ? rows
               : (Rows){0};
}

static VictimSets find_in(Drillee *drillee, const Vertex *input, VictimSets parts)
{
    Rows census = parts.count ? take_census(drillee, input, parts) : (Rows){0};
    VictimSets sets = {0};
    for (size_t i = 0; i < census.count; i++) {
        Victims victims = parts.items[rows_integer(&census, i, 0)];
        Instant newest = rows_integer(&census, i, 2) * SECOND;
        int64_t in_half = rows_integer(&census, i, 5);
        if (rows_integer(&census, i, 1) * SECOND < newest) {
            victims.events.end = newest;
        } else {
            victims.halved = in_half > 0 && in_half < rows_integer(&census, i, 4);
            victims.is_whole = !victims.halved;
        }
        victims.came = rows_integer(&census, i, 3) * SECOND;
        LIST_PUSH(drillee->field->arena, &sets, victims);
    }
    return sets;
}

/* The early batches only, so that most of the runs come after them. */
VictimSets victims_find(Drillee *drillee, const Vertex *input, Instants runs)
{
    Period period = drillee->tested->period;
    int64_t first = period_number(period, runs.items[0]);
    int64_t batches = period_number(period, runs.items[runs.count - 1]) - first;
    int64_t searched = batches < 3 ? batches : 2 + batches / 3;
    searched = searched < MOST_BATCHES_SEARCHED ? searched : MOST_BATCHES_SEARCHED;
    return find_in(drillee, input, parts_of_batches(drillee, input, runs, first, searched));
}

VictimSets victims_find_in_batch(Drillee *drillee, const Vertex *input, Instants runs, int64_t batch)
{
    return find_in(drillee, input, parts_of_batches(drillee, input, runs, batch, 1));
}

/* A version that never goes back to a batch may lack them anyway. */
static bool matter_to(Drillee *drillee, const Contender *contender, const Victims *victims, Plan calm)
{
    return harm_is_done(drillee, contender, calm, victims_trouble(drillee, calm, victims, EDIT_DELAYED, NEVER)) ||
           (victims->part == AFTER_THE_RUN && !contender->reach.lateness);
}

const Victims *victims_choose(Drillee *drillee, VictimSets sets, BatchPart wanted, Plan calm)
{
    for (int round = 0; round < 2; round++) {
        int tried = 0;
        for (size_t i = 0; i < sets.count && tried < MOST_SETS_TRIED && !drillee->field->failed; i++) {
            const Victims *victims = &sets.items[i];
            if ((victims->part == wanted) != (round == 0)) {
                continue;
            }
            tried++;
            if (matter_to(drillee, &drillee->microbatch, victims, calm) &&
                matter_to(drillee, &drillee->legacy, victims, calm)) {
                return victims;
            }
        }
    }
    return NULL;
}

Drilled victims_lacking(const Drillee *drillee, const Vertex *input, VictimSets sets)
{
    return sets.count ? not_drilled(drillee, "the rows of %s that were tried do not reach both tables", input->label)
                      : not_drilled(drillee, "%s has no rows early enough in the runs", input->label);
}

Plan victims_trouble(const Drillee *drillee, Plan plan, const Victims *victims, EditKind kind, Instant time)
{
    Sql sql = drillee->field->sql;
    const Vertex *inputs[] = {victims->input, victims_as_legacy_reads(drillee, victims->input)};
    for (size_t i = 0; i < COUNT_OF(inputs) && inputs[i]; i++) {
        const char *rows = is_among(sql, inputs[i], victims->events, victims->since);
        rows = victims->halved
                   ? arena_printf(sql.arena, "%s and %s", rows, field_one_row_in(drillee->field, inputs[i], 2))
                   : rows;
        plan = plan_with(sql.arena, plan,
                         (Edit){kind, inputs[i], .text = rows, .number = time, .window = {victims->since, NEVER}});
    }
    return plan;
}

void victims_record(const Drillee *drillee, const Victims *victims, Drilled *drilled)
{
    Arena *arena = drillee->field->arena;
    Facts *facts = &drilled->record.facts;
    facts_add(arena, facts, "input", datum_text(victims->input->label));
    facts_add(arena, facts, "rows_from", datum_text(instant_iso(arena, victims->events.start)));
    facts_add(arena, facts, "rows_before", datum_text(instant_iso(arena, victims->events.end)));
    facts_add(arena, facts, "half_of_them", datum_boolean(victims->halved));
}
