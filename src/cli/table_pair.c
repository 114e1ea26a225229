#include "cli/table_pair.h"

#include "checks/compare/renames.h"
#include "checks/diagnose/diagnose.h"
#include "cli/comparison_flags.h"
#include "dbt/config.h"
#include "model/load_time.h"

#include <string.h>

bool pair_settings_read(Arena *arena, const Arguments *arguments, PairSettings *out, Error *err)
{
    const char *period = option_text(arguments, OPTION_BATCH_PERIOD);
    *out = (PairSettings){
        .loaded_at = option_text(arguments, OPTION_LOADED_AT),
        .now = option_given(arguments, OPTION_AT) ? option_time(arguments, OPTION_AT, 0) : instant_now(),
        .no_diagnose = option_given(arguments, OPTION_NO_DIAGNOSE),
    };
    out->has_period = period && period_parse(period, &out->period);
    return comparison_flags_read(arena, arguments, &out->options, err);
}

/* A part that a name leaves out is the session's. */
static bool is_same_part(Sql sql, NamePart a, NamePart b, const char *usual)
{
    NamePart session = {.text = usual ? usual : "", .quoted = true};
    return dialect_same_name(sql, a.text ? a : session, b.text ? b : session);
}

bool table_pair_is_one_table(Arena *arena, const Db *db, const TablePair *pair)
{
    Sql sql = db_sql(db, arena);
    const Relation *a = &pair->legacy.relation;
    const Relation *b = &pair->microbatch.relation;
    return is_same_part(sql, a->identifier, b->identifier, NULL) &&
           is_same_part(sql, a->schema, b->schema, db_schema(db)) &&
           is_same_part(sql, a->database, b->database, db_database(db));
}

typedef struct {
    Arena *arena;
    Db *db;
    const TablePair *pair;
    const char *tables[2]; /* these two are legacy's, then microbatch's */
    ModelConfig configs[2];
    const ModelReport *start;
    ModelReport model;
} Job;

/* It only gives defaults, so one that dbt would refuse is no error. */
static ModelConfig config_of(Arena *arena, const Node *model)
{
    ModelConfig config = {0};
    Error unused;
    if (model && !config_read(arena, model, &config, &unused)) {
        config = (ModelConfig){.event_time = config_text(model, "event_time")};
    }
    return config;
}

/* What a flag would call the column that one side's config names; NULL unless both tables have it. */
static const char *shared_name(const ComparePlan *plan, Side side, const char *name)
{
    const Column *own = columns_find(side == SIDE_LEGACY ? plan->legacy_columns : plan->microbatch_columns, name);
    const Column *partner = own ? renames_partner(plan, side, own) : NULL;
    return partner ? (side == SIDE_LEGACY ? own : partner)->name : NULL;
}

/* A unique_key can also be an expression. */
static Strings shared_key(Arena *arena, const ComparePlan *plan, Side side, Strings key)
{
    Strings names = {0};
    for (size_t i = 0; i < key.count; i++) {
        const char *name = shared_name(plan, side, key.items[i]);
        if (!name) {
            return (Strings){0};
        }
        LIST_PUSH(arena, &names, name);
    }
    return names;
}

static bool take_defaults(const Job *job, CompareOptions *options, Error *err)
{
    ComparePlan columns;
    CompareOptions bare = {.timeless = true, .renames = options->renames};
    if (!compare_plan(job->arena, job->db, job->tables[0], job->tables[1], &bare, &columns, err)) {
        return false;
    }
    for (Side side = SIDE_MICROBATCH; side >= SIDE_LEGACY; side--) {
        const ModelConfig *config = &job->configs[side == SIDE_MICROBATCH];
        options->event_time =
            options->event_time ? options->event_time : shared_name(&columns, side, config->event_time);
        options->key = options->key.count ? options->key : shared_key(job->arena, &columns, side, config->unique_key);
    }
    return true;
}

static bool make_plan(Job *job, ComparePlan *out, Error *err)
{
    CompareOptions options = job->pair->settings.options;
    const char *declared = job->configs[1].event_time ? job->configs[1].event_time : job->configs[0].event_time;
    bool has_key = job->configs[0].unique_key.count || job->configs[1].unique_key.count;
    if (((declared && !options.event_time) || (has_key && !options.key.count)) && !take_defaults(job, &options, err)) {
        return false;
    }
    options.timeless = !options.event_time;
    if (options.timeless) {
        strings_addf(job->arena, &job->model.notes,
                     "%s, so the tables were compared whole. With --event-time COLUMN, the report has each day.",
                     declared ? arena_printf(job->arena, "The event_time %s is not a column of both tables", declared)
                              : "No event time is known");
    }
    return compare_plan(job->arena, job->db, job->tables[0], job->tables[1], &options, out, err);
}

/* Takes replay's REL=COLUMN too. */
static bool find_loaded_at(Job *job, const ComparePlan *plan, const char **out, Error *err)
{
    const char *name = job->pair->settings.loaded_at;
    if (!name) {
        return true;
    }
    if (strchr(name, '=') && !columns_find(plan->legacy_columns, name)) {
        NamedColumns named = {0};
        if (!named_columns_parse(job->arena, (Strings){&name, 1, 1}, "loaded-at", &named, err)) {
            return false;
        }
        name = named.items[0].column;
    }
    Column found[2];
    if (!renames_require_time(job->arena, plan, "--loaded-at", name, found, err)) {
        return false;
    }
    if (plan->options.timeless) {
        LIST_PUSH(job->arena, &job->model.notes,
                  "--loaded-at was not used, since no row is late without an event time.");
    } else {
        *out = name;
    }
    return true;
}

static TableSearch search_of(const Job *job)
{
    const PairSettings *settings = &job->pair->settings;
    const ComparedTable *table = &job->pair->microbatch;
    Period usual = job->configs[1].microbatch ? job->configs[1].batch_size : PERIOD_DAY;
    return (TableSearch){.model = table->model ? table->model->name : table->relation.identifier.text,
                         .period = settings->has_period ? settings->period : usual,
                         .now = settings->now,
                         .skip = settings->no_diagnose};
}

static bool has_same_columns(Arena *arena, Db *db, const char *table, Columns before, Error *err)
{
    Columns now;
    if (!db_columns(db, arena, table, &now, err)) {
        return false;
    }
    if (!columns_equal(now, before)) {
        error_set(err, ERROR_CONNECTION, "the columns of %s changed while it was compared", table);
        return error_hint(err, "Compare again when dbt has finished building it.");
    }
    return true;
}

/* The columns are read along with the rows. Without a snapshot they are read again before a pass, since a table that
 * was replaced in between may have one more. */
static bool compare_once(void *context, Db *second, Error *err)
{
    Job *job = context;
    Arena *arena = job->arena;
    ComparePlan plan;
    TableSearch search = search_of(job);
    job->model = *job->start;
    if (!make_plan(job, &plan, err) || !find_loaded_at(job, &plan, &search.loaded_at, err)) {
        return false;
    }
    plan.second = second;
    if (!compare_run(arena, job->db, &plan, &job->model, err)) {
        return false;
    }
    if (job->model.verdict == VERDICT_IDENTICAL && !db_has_snapshots(job->db) &&
        (!has_same_columns(arena, job->db, plan.legacy, plan.legacy_columns, err) ||
         !has_same_columns(arena, job->db, plan.microbatch, plan.microbatch_columns, err))) {
        return false;
    }
    return causes_find_in_tables(arena, job->db, &plan, &search, &job->model, err);
}

bool table_pair_compare(Arena *arena, Db *db, const TablePair *pair, ModelReport *model, Error *err)
{
    Sql sql = db_sql(db, arena);
    Job job = {.arena = arena,
               .db = db,
               .pair = pair,
               .tables = {sql_relation(sql, &pair->legacy.relation), sql_relation(sql, &pair->microbatch.relation)},
               .configs = {config_of(arena, pair->legacy.model), config_of(arena, pair->microbatch.model)},
               .start = model};
    if (!db_read_steadily(db, &(SteadyRead){{job.tables, COUNT_OF(job.tables), 0}, true, compare_once, &job}, err)) {
        return false;
    }
    *model = job.model;
    return true;
}
