#include "checks/replay/unbatched.h"

#include "checks/compare/sql.h"
#include "dbt/batch.h"

/* The start of the earliest batch that any run wrote. */
static Instant earliest_batch(const Lab *lab)
{
    const ModelLog *log = journal_log(&lab->played->journal, lab->microbatch.version->vertex);
    Instant earliest = INT64_MAX;
    for (size_t i = 0; i < log->runs.count; i++) {
        Window batches = log->runs.items[i].batches;
        earliest = batches.start < batches.end && batches.start < earliest ? batches.start : earliest;
    }
    return earliest;
}

static const char *times_within(Lab *lab, const char *from, const char *time, ColumnKind kind, Window window)
{
    return lab_text(lab, "select %s as bp_time from %s as t where %s%s%s", sql_epoch(lab->sql, time, kind), from,
                    sql_time_compare(lab->sql, time, kind, "<", window.end), window.start > INT64_MIN ? " and " : "",
                    window.start > INT64_MIN ? sql_time_compare(lab->sql, time, kind, ">=", window.start) : "");
}

static Strings old_model_times(Lab *lab, const ComparePlan *against_refresh, Window window)
{
    const Column *time = lab->event_time ? columns_find(against_refresh->legacy_columns, lab->event_time) : NULL;
    Strings queries = {0};
    if (time && kind_is_time(time->kind)) {
        LIST_PUSH(lab->arena, &queries,
                  times_within(lab, lab->full_refresh.sql, sql_name(lab->sql, time->name), time->kind, window));
    }
    return queries;
}

/* A row's own time may be later than that by which dbt cuts its input. */
static void add_input_times(Lab *lab, Window window, Strings *queries)
{
    const Version *version = lab->microbatch.version;
    for (size_t i = 0; i < version->vertex->reads.count; i++) {
        const Vertex *read = version->vertex->reads.items[i].vertex;
        const Input *input = version_input(version, read);
        TimeColumn time = read->source.event;
        if (input && input->driving && time.sql) {
            LIST_PUSH(lab->arena, queries,
                      times_within(lab, lab_input(lab, &lab->microbatch, read), time.sql, time.kind, window));
        }
    }
}

typedef struct {
    int64_t rows;
    Instant oldest;
} Older;

static Older count_older(Lab *lab, Strings queries)
{
    if (!queries.count) {
        return (Older){0};
    }
    Rows rows = lab_query_as(lab, lab->microbatch.version,
                             lab_text(lab, "select count(*), min(bp_time) from (%s) as bp_older",
                                      strings_join(lab->arena, queries, "\nunion all ")));
    return rows.count ? (Older){rows_integer(&rows, 0, 0), rows_integer(&rows, 0, 1) * SECOND} : (Older){0};
}

/* Of a first build at the last run, from the old model's full refresh. */
static Stray stray_of_first_build(Lab *lab, const ComparePlan *against_refresh, Instant begin)
{
    Variant variant = variant_with(lab, lab->microbatch, (Edit){EDIT_BEGIN, .number = begin});
    ComparePlan plan = *against_refresh;
    ModelReport compared = {0};
    plan.microbatch = lab_full_refresh(lab, &variant).sql;
    plan.options.samples = 0;
    if (lab->failed || !lab_check(lab, compare_run(lab->arena, lab->db, &plan, &compared, &lab->err))) {
        return (Stray){0};
    }
    return (Stray){compared.comparison->only_in_legacy, compared.comparison->only_in_microbatch};
}

/* It counts no rows, so that --max-diff cannot let it through: they are not among those that the replay differs in. */
static Finding finding_for(Lab *lab, Instant begin, int64_t rows, const char *why_held)
{
    Finding finding = {.code = "begin",
                       .subject = "first_build",
                       .side = SIDE_MICROBATCH,
                       .file = vertex_file(lab->arena, lab->microbatch.version->vertex)};
    finding.message = lab_text(lab,
                               "A first build or a full refresh of the rewrite lacks %s of the old model from before "
                               "begin=%s. The replayed table has them only because %s.",
                               text_count(lab->arena, rows, "row"), instant_brief(lab->arena, begin), why_held);
    facts_add(lab->arena, &finding.facts, "begin", datum_text(instant_brief(lab->arena, begin)));
    facts_add(lab->arena, &finding.facts, "rows_before_begin", datum_integer(rows));
    return finding;
}

/* The user has said that there will be no first build, so this only informs. */
static void check_kept_table(Lab *lab, const ComparePlan *against_refresh, Instant begin, Findings *out)
{
    Older older = count_older(lab, old_model_times(lab, against_refresh, (Window){INT64_MIN, begin}));
    if (older.rows) {
        Finding finding = finding_for(lab, begin, older.rows, "it was kept at the cutover");
        finding.severity = SEVERITY_INFO;
        finding.fix.text = "Set begin to the oldest event time, or keep the table and set full_refresh=false.";
        LIST_PUSH(lab->arena, out, finding);
    }
}

static void check_lookback(Lab *lab, const ComparePlan *against_refresh, Window reached, Findings *out)
{
    Strings queries = old_model_times(lab, against_refresh, reached);
    add_input_times(lab, reached, &queries);
    Older older = count_older(lab, queries);
    if (!older.rows) {
        return;
    }
    Instant oldest = period_shift(lab->microbatch.config.batch_size, older.oldest, 0);
    Stray as_written = stray_of_first_build(lab, against_refresh, reached.end);
    Stray from_oldest = stray_of_first_build(lab, against_refresh, oldest);
    if (lab->failed || as_written.missing <= from_oldest.missing) {
        return;
    }
    const char *proposed = instant_brief(lab->arena, oldest);
    Finding finding = finding_for(lab, reached.end, as_written.missing - from_oldest.missing,
                                  "the lookback of a later run reached back past begin");
    finding.severity = SEVERITY_ERROR;
    finding.fix.text = lab_text(lab, "Set begin='%s' before the first build, or keep the existing table. %s", proposed,
                                FULL_REFRESH_CAUTION);
    finding.fix.verified = from_oldest.extra <= as_written.extra;
    facts_add(lab->arena, &finding.fix.config, "begin", datum_text(proposed));
    LIST_PUSH(lab->arena, out, finding);
}

void unbatched_check_begin(Lab *lab, const ComparePlan *against_refresh, Findings *out)
{
    const Vertex *rewrite = lab->microbatch.version->vertex;
    const ModelConfig *played = &lab->microbatch.config;
    if (!played->microbatch) {
        return;
    }
    /* --history moves the played one up. */
    Instant begin = rewrite->config.begin < played->begin ? rewrite->config.begin : played->begin;
    Window reached = {earliest_batch(lab), period_shift(played->batch_size, begin, 0)};
    if (lab->cutover != NO_INSTANT && vertex_takes_over(rewrite)) {
        check_kept_table(lab, against_refresh, reached.end, out);
    } else if (reached.start < reached.end) {
        check_lookback(lab, against_refresh, reached, out);
    }
}

void unbatched_count_lacking(Lab *lab, const ComparePlan *against_refresh, Findings *out)
{
    if (!lab->microbatch.config.microbatch || !against_refresh->legacy_time.name) {
        return;
    }
    Window span = variant_span(&lab->microbatch, lab->last_run, true);
    const struct {
        const char *code;
        const char *condition;
        const char *words;
    } kinds[] = {
        {"begin", lab_text(lab, "bp_time < %lld", (long long)(span.start / SECOND)), "before begin"},
        {"null_event_time", "bp_time is null", "NULL"},
        {"future_event_time", lab_text(lab, "bp_time >= %lld", (long long)(span.end / SECOND)), "in the future"},
    };
    Strings sums = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        strings_addf(lab->arena, &sums, "sum(case when %s then bp_sign else 0 end)", kinds[i].condition);
    }
    Rows lacking = lab_query(
        lab,
        lab_text(lab, "select %s from (select %s as bp_time, 1 as bp_sign %s union all select %s, -1 %s) as bp_times",
                 strings_join(lab->arena, sums, ", "), compare_event(lab->sql, against_refresh, SIDE_LEGACY),
                 compare_from(lab->sql, against_refresh, SIDE_LEGACY, NULL),
                 compare_event(lab->sql, against_refresh, SIDE_MICROBATCH),
                 compare_from(lab->sql, against_refresh, SIDE_MICROBATCH, NULL)));
    for (size_t i = 0; lacking.count && i < COUNT_OF(kinds); i++) {
        Finding finding = {.code = kinds[i].code,
                           .severity = SEVERITY_INFO,
                           .side = SIDE_BOTH,
                           .rows = rows_integer(&lacking, 0, i),
                           .file = vertex_file(lab->arena, lab->microbatch.version->vertex),
                           .fix.text = "Leave out --no-diagnose for the fix."};
        finding.message = lab_text(lab, "No batch builds %s of the old model's full refresh, whose event time is %s.",
                                   text_count(lab->arena, finding.rows, "row"), kinds[i].words);
        if (finding.rows > 0) {
            LIST_PUSH(lab->arena, out, finding);
        }
    }
}
