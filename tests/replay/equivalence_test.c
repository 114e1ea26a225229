/* A model is drawn with a fault or none, and written in several ways that mean the same. `check` must say the same of
 * each. EQUIVALENCE_SEEDS=FIRST-LAST draws other models; see `make equivalence`. */
#include "tests/support/dice.h"
#include "tests/support/pull_request.h"

#include <ctype.h>
#include <stdlib.h>

#define text_of(...) arena_printf(test_arena(), __VA_ARGS__)

enum {
    SPELLINGS = 3
};

typedef enum {
    SHAPE_ROW_WISE,
    SHAPE_LATEST,
    SHAPE_TOTALS,
    SHAPE_UNION,
    SHAPE_COUNT
} Shape;

typedef enum {
    FAULT_NONE,
    FAULT_LATE,
    FAULT_UPDATE,
    FAULT_DELETE,
    FAULT_FILTERED_DIMENSION,
    FAULT_NO_LOAD_TIME,
    FAULT_IN_PARENT,
    FAULT_COUNT
} Fault;

#define LATE "update raw.events set _loaded_at = occurred_at + interval '3 days' where id = ROW;"
#define REMOVED "update raw.events set _removed_at = occurred_at + interval '3 days' where id = ROW;"
#define REPLACED                                                                                                \
    REMOVED "insert into raw.events select id, user_id, 999, occurred_at, _removed_at, null, order_id from raw" \
            ".events where id = ROW;"

static const struct {
    const char *change; /* ROW is the id of an event */
    int status;
    const char *shows;
} FAULTS[] = {
    [FAULT_NONE] = {"", 0, "identical"},
    [FAULT_LATE] = {LATE, 1, "lookback microbatch"},
    [FAULT_UPDATE] = {REPLACED, 1, "stale_update microbatch"},
    [FAULT_DELETE] = {REMOVED, 1, "deleted_upstream microbatch"},
    [FAULT_FILTERED_DIMENSION] = {"", 1, "filtered_join microbatch"},
    [FAULT_NO_LOAD_TIME] = {LATE, 1, "lookback microbatch 0"},
    [FAULT_IN_PARENT] = {LATE, 1, "upstream microbatch"},
};

/* Five events make an order, so some orders span two days. */
static const char MORE_DATA[] =
    "alter table raw.events add order_id integer; update raw.events set order_id = id / 5;"
    "create table raw.refunds as select id + 1000 as id, user_id, -amount as amount, order_id, occurred_at,"
    "    _loaded_at from raw.events where id % 4 = 0;";
static const char MORE_SOURCES[] =
    "sources:\n- name: till\n  schema: raw\n  tables:\n"
    "  - {name: refunds, config: {loaded_at_field: _loaded_at, event_time: occurred_at}}";

/* What all spellings have in common. */
typedef struct {
    Shape shape;
    Fault fault;
    size_t row;
    bool joins;
    bool joins_outer;
    bool drops_repeats;
    bool was_table; /* else a merge that looks back four days */
} Meaning;

/* One step of a model. */
typedef struct {
    const char *ref; /* where it is no more than a ref() or source(); else NULL */
    Strings ctes;
    const char *select;
    const char *columns;    /* parted by commas */
    const char *event_time; /* or NULL */
    bool stays;             /* a parent would not give the same rows, since dbt cuts a parent after its query */
} Step;

/* A step as its reader names it. */
typedef struct {
    const char *from;
    const char *name;      /* NULL for a ref, to which dbt gives an alias of its own */
    const char *qualifier; /* the name with a dot, or nothing */
} Item;

typedef struct {
    Meaning meaning;
    Dice dice;
    int names;
    Text files; /* all that was written, to show on a failure */
} Writer;

static bool toss(Writer *writer)
{
    return dice_below(&writer->dice, 2);
}

static const char *new_name(Writer *writer, const char *stem)
{
    return text_of("%s_%d", stem, ++writer->names);
}

static void write_both(Writer *writer, const char *path, const char *text)
{
    test_write(text_of("base/%s", path), text);
    test_write(text_of("head/%s", path), text);
    text_addf(&writer->files, "--- %s\n%s\n", path, text);
}

static const char *in_capitals(const char *sql)
{
    char *capitals = arena_strdup(test_arena(), sql);
    int braces = 0;
    for (char *c = capitals; *c; c++) {
        braces += (*c == '{') - (*c == '}');
        *c = (char)(braces ? *c : toupper(*c));
    }
    return capitals;
}

/* In capitals, after a comment that looks like SQL, or in a macro. */
static const char *styled(Writer *writer, const char *select)
{
    static const char *const COMMENTS[] = {"", "", "-- it's not from raw.users; group by id\n",
                                           "/* row_number() over (order by now()) join raw.refunds */ "};
    select = dice_below(&writer->dice, 4) ? select : in_capitals(select);
    select = text_of("%s%s", COMMENTS[dice_below(&writer->dice, COUNT_OF(COMMENTS))], select);
    if (dice_below(&writer->dice, 4)) {
        return select;
    }
    const char *macro = new_name(writer, "part");
    write_both(writer, text_of("macros/%s.sql", macro), text_of("{%% macro %s() %%}%s{%% endmacro %%}", macro, select));
    return text_of("{{ %s() }}", macro);
}

static const char *query_of(Writer *writer, Step step)
{
    const char *select = styled(writer, step.select);
    return step.ctes.count ? text_of("with %s\n%s", strings_join(test_arena(), step.ctes, ",\n"), select) : select;
}

static Step step_of_ref(Writer *writer, const char *ref, const char *columns, const char *event_time)
{
    return (Step){ref, .select = text_of("select %s from %s", toss(writer) ? "*" : columns, ref), columns, event_time};
}

static Step as_parent(Writer *writer, Step step)
{
    static const char *const KINDS[] = {"view", "ephemeral", "table"};
    const char *name = new_name(writer, "parent");
    const char *kind = KINDS[dice_below(&writer->dice, COUNT_OF(KINDS))];
    const char *timing = step.event_time ? text_of(", event_time='%s'", step.event_time) : "";
    write_both(writer, text_of("models/%s.sql", name),
               text_of("{{ config(materialized='%s'%s) }}\n%s", kind, timing, query_of(writer, step)));
    return step_of_ref(writer, text_of("{{ ref('%s') }}", name), step.columns, step.event_time);
}

/* Puts `step` where `reader` can select from it: in a parent, a CTE or a subquery. */
static Item place(Writer *writer, Step step, Step *reader, bool needs_name)
{
    reader->stays |= step.stays;
    if (!step.stays && !dice_below(&writer->dice, 3)) {
        step = as_parent(writer, step);
    }
    if (step.ref && !needs_name && toss(writer)) {
        return (Item){step.ref, NULL, ""};
    }
    const char *name = new_name(writer, "step");
    const char *from = name;
    if (toss(writer)) {
        from = text_of("(%s) as %s", query_of(writer, step), name);
    } else {
        for (size_t i = 0; i < step.ctes.count; i++) {
            LIST_PUSH(test_arena(), &reader->ctes, step.ctes.items[i]);
        }
        strings_addf(test_arena(), &reader->ctes, "%s as (%s)", name, styled(writer, step.select));
        if (toss(writer)) {
            name = new_name(writer, "t");
            from = text_of("%s %s%s", from, toss(writer) ? "as " : "", name);
        }
    }
    return (Item){from, name, toss(writer) ? text_of("%s.", name) : ""};
}

static const char *columns_of(Item item, const char *columns)
{
    return text_of("%s%s", item.qualifier, text_replace(test_arena(), columns, ",", text_of(", %s", item.qualifier)));
}

static Step without_repeats(Writer *writer, Step input)
{
    Step step = {.columns = input.columns, .event_time = input.event_time};
    Item item = place(writer, input, &step, false);
    const char *columns = columns_of(item, step.columns);
    step.select = toss(writer) ? text_of("select distinct %s from %s", columns, item.from)
                               : text_of("select %s from %s group by %s", columns, item.from, columns);
    return step;
}

static Step united(Writer *writer, Step events)
{
    Step step = {.columns = events.columns, .event_time = events.event_time};
    Step inputs[] = {events, step_of_ref(writer, "{{ source('till', 'refunds') }}", step.columns, step.event_time)};
    const char *branches[2];
    size_t first = toss(writer);
    for (size_t i = 0; i < 2; i++) {
        Item item = place(writer, inputs[i], &step, false);
        branches[i] = text_of("select %s from %s", columns_of(item, step.columns), item.from);
    }
    step.select = text_of("%s\nunion all\n%s", branches[first], branches[!first]);
    return step;
}

static Step with_emails(Writer *writer, Step events)
{
    bool filtered = writer->meaning.fault == FAULT_FILTERED_DIMENSION;
    Step users = step_of_ref(writer, USERS, "user_id,email,created_at", filtered ? "created_at" : NULL);
    Step step = {.columns = "id,amount,order_id,occurred_at,email", .event_time = "occurred_at", .stays = filtered};
    Item fact = place(writer, events, &step, false);
    Item user = place(writer, writer->meaning.drops_repeats ? without_repeats(writer, users) : users, &step, false);
    const char *condition = fact.name && user.name && toss(writer)
                                ? text_of("on %s.user_id = %s.user_id", fact.name, user.name)
                                : "using (user_id)";
    bool users_first = toss(writer);
    const char *join = !writer->meaning.joins_outer ? "join" : users_first ? "right join" : "left join";
    step.select =
        text_of("select %s, %semail from %s\n%s %s %s", columns_of(fact, "id,amount,order_id,occurred_at"),
                user.qualifier, (users_first ? user : fact).from, join, (users_first ? fact : user).from, condition);
    return step;
}

static Step latest_of_each_order(Writer *writer, Step input)
{
    Step step = {.columns = input.columns, .event_time = input.event_time, .stays = true};
    if (toss(writer)) {
        Step ranked = step;
        Item item = place(writer, input, &ranked, false);
        ranked.select = text_of("select %s, row_number() over (partition by %sorder_id order by %soccurred_at desc) "
                                "as place from %s",
                                columns_of(item, step.columns), item.qualifier, item.qualifier, item.from);
        item = place(writer, ranked, &step, false);
        step.select =
            text_of("select %s from %s where %splace = 1", columns_of(item, step.columns), item.from, item.qualifier);
        return step;
    }
    Item item = place(writer, input, &step, true);
    step.select =
        text_of("select %s from %s where not exists (select 1 from (%s) as later\n"
                "where later.order_id = %s.order_id and later.occurred_at > %s.occurred_at)",
                columns_of(item, step.columns), item.from,
                toss(writer) ? query_of(writer, input) : text_of("select * from %s", item.from), item.name, item.name);
    return step;
}

static Step daily_totals(Writer *writer, Step input)
{
    Step step = {.columns = "day,total", .event_time = "day"};
    Item item = place(writer, input, &step, false);
    const char *day = text_of(toss(writer) ? "cast(%soccurred_at as date)" : "%soccurred_at::date", item.qualifier);
    const char *groups[] = {"1", "day", day};
    step.select = text_of("select %s as day, sum(%samount) as total from %s group by %s", day, item.qualifier,
                          item.from, groups[dice_below(&writer->dice, COUNT_OF(groups))]);
    return step;
}

static Step last_step(Writer *writer)
{
    Meaning meaning = writer->meaning;
    Step step = step_of_ref(writer, meaning.fault == FAULT_IN_PARENT ? REF("stg") : EVENTS,
                            "id,user_id,amount,order_id,occurred_at", "occurred_at");
    step = meaning.drops_repeats ? without_repeats(writer, step) : step;
    step = meaning.shape == SHAPE_UNION ? united(writer, step) : step;
    step = meaning.joins ? with_emails(writer, step) : step;
    return meaning.shape == SHAPE_LATEST   ? latest_of_each_order(writer, step)
           : meaning.shape == SHAPE_TOTALS ? daily_totals(writer, step)
                                           : step;
}

static ChangedFile write_model(Writer *writer)
{
    static const char *const KEYS[] = {
        [SHAPE_ROW_WISE] = "id", [SHAPE_LATEST] = "order_id", [SHAPE_TOTALS] = "day", [SHAPE_UNION] = "id"};
    Meaning meaning = writer->meaning;
    Step last = last_step(writer);
    Step model = {0};
    Item item = place(writer, last, &model, false);
    model.select = text_of("select %s from %s", columns_of(item, last.columns), item.from);
    const char *query = query_of(writer, model);
    const char *filter = text_of("where %s%s >= (select max(%s) from {{ this }}) - interval '4 days'", item.qualifier,
                                 last.event_time, last.event_time);
    ChangedFile file = {.name = "fct"};
    file.before = meaning.was_table ? text_of("{{ config(materialized='table') }}\n%s", query)
                                    : text_of(INCREMENTAL("unique_key='%s'") "%s\n%s", KEYS[meaning.shape], query,
                                              text_replace(test_arena(), WHEN_INCREMENTAL("SQL"), "SQL", filter));
    file.after =
        text_of(MICROBATCH("unique_key='%s', event_time='%s', batch_size='day', begin='2025-03-01', lookback=%d") "%s",
                KEYS[meaning.shape], last.event_time, meaning.fault == FAULT_IN_PARENT ? 4 : 1, query);
    text_addf(&writer->files, "--- models/fct.sql, before\n%s\n", file.before);
    return file;
}

static Checked check_spelling(Writer *writer)
{
    Meaning meaning = writer->meaning;
    test_spawn((const char *const[]){"/bin/rm", "-rf", "base", "head", NULL});
    const char *change = text_replace(test_arena(), FAULTS[meaning.fault].change, "ROW", text_of("%zu", meaning.row));
    PullRequest request = {
        .change = text_of("%s%s", MORE_DATA, change),
        .files = {write_model(writer), {.name = "models/till.yml", MORE_SOURCES}},
        .events_config = meaning.fault == FAULT_NO_LOAD_TIME ? "{event_time: occurred_at}" : NULL,
        .users_config = meaning.fault == FAULT_FILTERED_DIMENSION ? "{event_time: created_at}" : NULL,
        .command = "check --removed-at raw.events=_removed_at --from 2025-03-03T06:00 --to 2025-03-08T06:00"};
    if (meaning.fault == FAULT_IN_PARENT) {
        request.files[2] = (ChangedFile){"stg", TIMED_MERGE "select * from " EVENTS "\n" SINCE_MAXIMUM(4),
                                         LOOKING_BACK(1) "select * from " EVENTS};
    }
    return pull_request_check(request);
}

static const char *outcome_of(Checked checked)
{
    const json_t *model = checked_model(checked, "fct").model;
    return text_of("status %d; %s; rows %s; only in legacy %s, in microbatch %s; %s", checked.outcome.status,
                   checked_verdicts(checked), json_text_at(model, "rows"), json_text_at(model, "only_in_legacy"),
                   json_text_at(model, "only_in_microbatch"), checked_causes(checked, "fct"));
}

/* Any 28 seeds in a row have each shape with each fault. */
static Meaning draw_meaning(unsigned seed, Dice *dice)
{
    Meaning meaning = {.shape = (Shape)(seed % SHAPE_COUNT), .fault = (Fault)(seed % FAULT_COUNT)};
    meaning.row = 29 + 5 * dice_below(dice, 4); /* the last of its order, on 3 or 4 March */
    meaning.joins = dice_below(dice, 2) || meaning.shape == SHAPE_ROW_WISE || meaning.fault == FAULT_FILTERED_DIMENSION;
    meaning.joins_outer = dice_below(dice, 2) && meaning.shape != SHAPE_TOTALS; /* or totals would not need it */
    meaning.drops_repeats = dice_below(dice, 2);
    meaning.was_table = !dice_below(dice, 4) || meaning.fault == FAULT_DELETE; /* a merge keeps a deleted row too */
    return meaning;
}

/* A row of the model that stands for several events is changed by one that comes or goes. */
static const char *planted(Meaning meaning)
{
    bool changes_row = meaning.fault == FAULT_DELETE ? meaning.shape == SHAPE_LATEST || meaning.shape == SHAPE_TOTALS
                                                     : meaning.fault == FAULT_LATE && meaning.shape == SHAPE_LATEST;
    return FAULTS[changes_row ? FAULT_UPDATE : meaning.fault].shows;
}

static void check_seed(unsigned seed)
{
    Dice dice = {seed * UINT64_C(0x9E3779B97F4A7C15)};
    Meaning meaning = draw_meaning(seed, &dice);
    const char *first = NULL;
    const char *first_files = NULL;
    for (int i = 0; i < SPELLINGS; i++) {
        Writer writer = {meaning, dice, .files.arena = test_arena()};
        Checked checked = check_spelling(&writer);
        const char *outcome = outcome_of(checked);
        const char *files = text_string(&writer.files);
        dice = writer.dice;
        if (!first) {
            first = outcome;
            first_files = files;
            cr_expect(checked.outcome.status == FAULTS[meaning.fault].status && strstr(outcome, planted(meaning)),
                      "seed %u lacks \"%s\": %s\n%s", seed, planted(meaning), outcome, files);
        }
        cr_expect(text_equal(outcome, first), "seed %u disagrees:\n%s\n%s\n%s\nagainst\n%s", seed, first, outcome,
                  first_files, files);
    }
}

Test(equivalence, every_spelling_of_a_model_has_the_same_verdict_and_causes)
{
    SeedRange seeds = dice_seeds("EQUIVALENCE_SEEDS", "1-7");
    for (unsigned seed = seeds.first; seed <= seeds.last; seed++) {
        check_seed(seed);
    }
}
