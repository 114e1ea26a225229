#include "reports/phrases.h"

#include "base/secret.h"
#include "reports/drills.h"
#include "reports/migration.h"
#include "reports/plan.h"
#include "reports/verify.h"
#include "verdict/blame.h"
#include "verdict/status.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

Tone tone_of_verdict(Verdict verdict)
{
    static const Tone TONES[] = {
        [VERDICT_ERROR] = TONE_BAD,         [VERDICT_IDENTICAL] = TONE_GOOD, [VERDICT_DIFFERENT] = TONE_BAD,
        [VERDICT_PLANNED] = TONE_PLAIN,     [VERDICT_READY] = TONE_GOOD,     [VERDICT_NEEDS_WORK] = TONE_CAUTION,
        [VERDICT_UNSUITABLE] = TONE_PLAIN,  [VERDICT_NORMAL] = TONE_GOOD,    [VERDICT_ANOMALOUS] = TONE_BAD,
        [VERDICT_NOT_CHECKED] = TONE_PLAIN, [VERDICT_DRILLED] = TONE_GOOD,
    };
    return TONES[verdict];
}

Tone tone_of_model(const ModelReport *model, Severity fail_on)
{
    if (model_report_status(model, fail_on) != STATUS_PASS) {
        return TONE_BAD;
    }
    Tone tone = has_effort(model) ? standing_of_effort(effort_of(model)).tone : tone_of_verdict(model->verdict);
    return tone == TONE_BAD || (model->verdict == VERDICT_DRILLED && count_shortfalls(model)) ? TONE_CAUTION : tone;
}

Tone tone_of_finding(const Finding *finding)
{
    if (finding->severity == SEVERITY_INFO) {
        return TONE_PLAIN;
    }
    return finding->severity == SEVERITY_ERROR && !finding->accepted ? TONE_BAD : TONE_CAUTION;
}

size_t count_verdict(const Report *report, Verdict verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < report->models.count; i++) {
        count += report->models.items[i].verdict == verdict;
    }
    return count;
}

Tone tone_of_report(const Report *report)
{
    Status status = report_status(report);
    if (status == STATUS_FAIL && report->migration && report->migration->files.count) {
        return TONE_CAUTION; /* its diff is sound, though some models stay */
    }
    if (status != STATUS_PASS) {
        return TONE_BAD;
    }
    return count_verdict(report, VERDICT_PLANNED) ? TONE_PLAIN : TONE_GOOD;
}

/* Wherever a text is altered, its secrets go first: afterwards they would not be recognised. */
const char *phrase_key(Arena *arena, const char *key)
{
    Strings words = strings_split(arena, secret_hide(arena, key), '_');
    for (size_t i = 0; i < words.count; i++) {
        for (Side side = SIDE_LEGACY; side <= SIDE_MICROBATCH; side++) {
            words.items[i] = text_equal(words.items[i], side_name(side)) ? side_word(side) : words.items[i];
        }
    }
    return strings_join(arena, words, " ");
}

const char *phrase_real(Arena *arena, double real)
{
    if (fabs(real) < 1e15 && (fabs(real) >= 1000 || real == round(real))) {
        return text_number(arena, llround(real));
    }
    return arena_printf(arena, "%.4g", real);
}

const char *phrase_datum(Arena *arena, Datum datum)
{
    switch (datum.kind) {
    case DATUM_TEXT:
        return datum.text;
    case DATUM_INTEGER:
        return text_number(arena, datum.integer);
    case DATUM_REAL:
        return phrase_real(arena, datum.real);
    case DATUM_TEXTS:
        return datum.texts.count ? strings_join(arena, datum.texts, ", ") : "none";
    case DATUM_BOOLEAN:
        return datum.integer ? "yes" : "no";
    case DATUM_NULL:
        break;
    }
    return "NULL";
}

static const char *jinja_string(Arena *arena, const char *text)
{
    text = secret_hide(arena, text);
    return arena_printf(arena, "'%s'", text_replace(arena, text_replace(arena, text, "\\", "\\\\"), "'", "\\'"));
}

static const char *jinja_literal(Arena *arena, Datum datum)
{
    Strings items = {0};
    switch (datum.kind) {
    case DATUM_TEXT:
        return datum.text[0] == '{' || datum.text[0] == '['
                   ? datum.text
                   : jinja_string(arena, datum.text); /* partitions are Jinja already */
    case DATUM_INTEGER:
        return arena_printf(arena, "%" PRId64, datum.integer);
    case DATUM_REAL:
        return arena_printf(arena, "%.15g", datum.real);
    case DATUM_TEXTS:
        for (size_t i = 0; i < datum.texts.count; i++) {
            LIST_PUSH(arena, &items, jinja_string(arena, datum.texts.items[i]));
        }
        return arena_printf(arena, "[%s]", strings_join(arena, items, ", "));
    case DATUM_BOOLEAN:
        return datum.integer ? "true" : "false";
    case DATUM_NULL:
        break;
    }
    return "none";
}

const char *phrase_config(Arena *arena, Facts config, Strings guessed)
{
    Strings settings = {0};
    for (size_t i = 0; i < config.count; i++) {
        const Fact *fact = &config.items[i];
        bool is_open = fact->value.kind == DATUM_NULL && text_equal(fact->key, "begin");
        strings_addf(arena, &settings, "%s=%s%s", fact->key,
                     is_open ? "(your first day)" : jinja_literal(arena, fact->value),
                     strings_contain(guessed, fact->key) ? " (a guess)" : "");
    }
    return strings_join(arena, settings, ", ");
}

const char *phrase_day(const DayCount *day)
{
    return day->day ? day->day : "no event time";
}

static const char *minute_of(Arena *arena, Instant instant)
{
    return arena_strndup(arena, instant_plain(arena, instant), strlen("2025-03-01 06:00"));
}

const char *phrase_period(Arena *arena, const VolumeRecord *volume, const VolumePeriod *period)
{
    if (text_equal(volume->period, "hour")) {
        return arena_printf(arena, "%s UTC", minute_of(arena, period->period_start));
    }
    return period->day;
}

const char *phrase_status(const Report *report)
{
    static const char *const WORDS[] = {
        [STATUS_PASS] = "Passed",
        [STATUS_FAIL] = "Failed",
        [STATUS_ERROR] = "Could not check",
    };
    size_t errors = count_verdict(report, VERDICT_ERROR);
    if (report_status(report) == STATUS_ERROR && errors && errors < report->models.count) {
        return "Could not check every model";
    }
    return tone_of_report(report) == TONE_PLAIN ? "Planned, not run" : WORDS[report_status(report)];
}

static bool any_scope(const Report *report)
{
    for (size_t i = 0; i < report->models.count; i++) {
        if (report->models.items[i].scope.count) {
            return true;
        }
    }
    return false;
}

static const char *share_of_models(Arena *arena, size_t count, size_t all, const char *singular, const char *plural)
{
    return arena_printf(arena, "%s of %s %s", text_number(arena, (int64_t)count),
                        text_count(arena, (int64_t)all, "model"), count == 1 ? singular : plural);
}

const char *phrase_headline(Arena *arena, const Report *report)
{
    Status status = report_status(report);
    size_t all = report->models.count;
    size_t different = count_verdict(report, VERDICT_DIFFERENT);
    if (report->migration && status != STATUS_ERROR) {
        return phrase_migration_headline(arena, report);
    }
    if (report->plan && all && status == STATUS_PASS) {
        return phrase_plan_headline(arena, report);
    }
    if (status != STATUS_ERROR && count_verdict(report, VERDICT_DRILLED)) {
        size_t behind = count_models_behind(report);
        return !behind ? "The rewrite survives as much as the old model"
               : all == 1
                   ? "The rewrite survives less than the old model"
                   : share_of_models(arena, behind, all, "survives less when rewritten", "survive less when rewritten");
    }
    bool verifies = text_equal(report->command, "verify");
    if (verifies && status == STATUS_FAIL && different) {
        return all == 1 ? "The table differs from a rebuild"
                        : share_of_models(arena, different, all, "differs from a rebuild", "differ from a rebuild");
    }
    if (verifies && status == STATUS_PASS && count_verdict(report, VERDICT_IDENTICAL) == all) {
        return any_scope(report) ? "Production is right, as far as it was checked"
                                 : "Production is right on these days";
    }
    if (status == STATUS_FAIL && all == 1 && differs_only_in_drill(&report->models.items[0])) {
        return "The tables differ when rows come late";
    }
    if (status == STATUS_FAIL && different) {
        return all == 1 ? "The tables differ" : share_of_models(arena, different, all, "differs", "differ");
    }
    if (status == STATUS_FAIL && count_verdict(report, VERDICT_ANOMALOUS)) {
        return "Volumes are out of range";
    }
    if (status == STATUS_PASS && different) {
        return "Passed, with accepted differences";
    }
    if (status == STATUS_PASS && all && count_verdict(report, VERDICT_IDENTICAL) == all) {
        return any_scope(report) ? "Identical, as far as they were checked" : "The tables are identical";
    }
    return phrase_status(report);
}

static const char *tally_of_verdicts(Arena *arena, const Report *report)
{
    Strings verdicts = {0};
    for (Verdict verdict = VERDICT_IDENTICAL; verdict <= VERDICT_NOT_CHECKED; verdict++) {
        int64_t count = (int64_t)count_verdict(report, verdict);
        if (count) {
            bool plural = verdict == VERDICT_NEEDS_WORK && count > 1;
            strings_addf(arena, &verdicts, "%s %s", text_number(arena, count),
                         plural ? "need work" : phrase_key(arena, verdict_name(verdict)));
        }
    }
    int64_t errors = (int64_t)count_verdict(report, VERDICT_ERROR);
    if (errors) {
        strings_addf(arena, &verdicts, "%s with an error", text_number(arena, errors));
    }
    return verdicts.count ? strings_join(arena, verdicts, ", ") : "no model to check";
}

const char *phrase_tally(Arena *arena, const Report *report)
{
    int64_t failing = 0;
    int64_t accepted = 0;
    if (report->migration) {
        return phrase_migration_tally(arena, report);
    }
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        for (size_t j = 0; j < model->findings.count; j++) {
            failing += finding_fails(&model->findings.items[j], report->fail_on) &&
                       !finding_is_inherited(report, &model->findings.items[j]);
            accepted += model->findings.items[j].accepted != NULL;
        }
    }
    if (failing && count_verdict(report, VERDICT_IDENTICAL) == report->models.count) {
        return arena_printf(arena, "the tables match, but there %s %s to fix", failing == 1 ? "is" : "are",
                            text_count(arena, failing, "finding"));
    }
    Text tally = {.arena = arena};
    text_add(&tally, report->plan && report->models.count ? phrase_plan_tally(arena, report)
                                                          : tally_of_verdicts(arena, report));
    size_t behind = count_verdict(report, VERDICT_DRILLED) ? count_models_behind(report) : 0;
    if (behind) {
        text_addf(&tally, "; the rewrite survives less in %s", text_count(arena, (int64_t)behind, "model"));
    }
    if (failing) {
        text_addf(&tally, "; %s to fix", text_count(arena, failing, "finding"));
    }
    if (accepted) {
        text_addf(&tally, "; %s accepted", text_count(arena, accepted, "finding"));
    }
    return text_string(&tally);
}

const char *phrase_setting(Arena *arena, const Report *report)
{
    Strings parts = {0};
    if (report->database) {
        strings_addf(arena, &parts, "on %s", report->database);
    }
    if (report->warehouse) {
        strings_addf(arena, &parts, "as dbt behaves on %s", report->warehouse);
    }
    return strings_join(arena, parts, ", ");
}

static const char *comparison_outcome(Arena *arena, const Comparison *comparison)
{
    if (comparison->only_in_legacy || comparison->only_in_microbatch) {
        return arena_printf(arena, "%s only in old, %s only in new",
                            text_count(arena, comparison->only_in_legacy, "row"),
                            text_number(arena, comparison->only_in_microbatch));
    }
    const char *rows = text_count(arena, comparison->legacy_rows, "row");
    if (comparison->schemas_differ) {
        return arena_printf(arena, "%s on each side, but the columns differ", rows);
    }
    return arena_printf(arena, "%s on each side", rows);
}

static const char *volume_outcome(Arena *arena, const VolumeRecord *volume)
{
    size_t anomalies = 0;
    table_of_anomalies(arena, volume, 0, &anomalies);
    const char *judged = text_count(arena, (int64_t)volume->periods.count, volume->period);
    const char *grouping = volume->grouped ? ", counted for each group" : "";
    if (anomalies) {
        return arena_printf(arena, "%s of %s outside the expected range%s", text_number(arena, (int64_t)anomalies),
                            judged, grouping);
    }
    return arena_printf(arena, "%s within the expected range%s", judged, grouping);
}

const char *phrase_outcome(Arena *arena, const ModelReport *model)
{
    if (model->migration && model->migration->obstacles.count) {
        return text_count(arena, (int64_t)model->migration->obstacles.count, "obstacle");
    }
    if (model->verdict == VERDICT_ERROR) {
        return "could not be checked";
    }
    if (model->comparison) {
        return arena_printf(arena, "%s%s", comparison_outcome(arena, model->comparison),
                            differs_only_in_drill(model) ? ", but not when some come late" : "");
    }
    if (model->verdict == VERDICT_DRILLED) {
        return phrase_drills(arena, model);
    }
    if (model->verified) {
        return phrase_verified_outcome(arena, model->verified);
    }
    if (model->volume) {
        return volume_outcome(arena, model->volume);
    }
    return model->verdict == VERDICT_PLANNED ? "nothing was run" : "";
}

const char *phrase_verdict_in_scope(Arena *arena, const ModelReport *model)
{
    Text text = {.arena = arena};
    const char *outcome = phrase_outcome(arena, model);
    text_addf(&text, "%s%s%s", standing_of(arena, model).label, *outcome ? ": " : "", outcome);
    for (size_t i = 0; i < model->scope.count; i++) {
        text_addf(&text, "%s%s", i ? "; " : ". Scope: ", model->scope.items[i].text);
    }
    return text_string(&text);
}

static const char *stray_of(Arena *arena, const char *side, Stray stray)
{
    const char *missing = text_count(arena, stray.missing, "row");
    if (stray.missing && stray.extra) {
        return arena_printf(arena, "%s lacks %s and has %s extra", side, missing, text_number(arena, stray.extra));
    }
    if (stray.extra) {
        return arena_printf(arena, "%s has %s", side, text_count(arena, stray.extra, "extra row"));
    }
    return stray.missing ? arena_printf(arena, "%s lacks %s", side, missing) : arena_printf(arena, "%s matches", side);
}

const char *phrase_strays(Arena *arena, const Comparison *comparison)
{
    if (!comparison->has_full_refresh) {
        return NULL;
    }
    return arena_printf(arena, "Against a full refresh of %s, %s; %s.",
                        text_count(arena, comparison->full_refresh_rows, "row"),
                        stray_of(arena, "the old table", comparison->legacy_stray),
                        stray_of(arena, "the new one", comparison->microbatch_stray));
}

Facts phrase_kept_tables(Arena *arena, const ReplayRecord *replay)
{
    Facts kept = {0};
    for (size_t i = 0; i < replay->tables.count; i++) {
        LIST_PUSH(arena, &kept, replay->tables.items[i]);
    }
    for (size_t i = 0; i < replay->parent_tables.count; i++) {
        const ParentTables *parent = &replay->parent_tables.items[i];
        const char *legacy = parent->legacy ? parent->legacy : "none";
        const char *microbatch = parent->microbatch ? parent->microbatch : "none";
        facts_add(arena, &kept, "parent",
                  datum_text(text_equal(legacy, microbatch)
                                 ? arena_printf(arena, "%s as %s", parent->model, legacy)
                                 : arena_printf(arena, "%s as %s and %s", parent->model, legacy, microbatch)));
    }
    return kept;
}

const char *phrase_runs(Arena *arena, const ReplayRecord *replay)
{
    Instants runs = replay->runs;
    Text text = {.arena = arena};
    text_add(&text, text_count(arena, (int64_t)runs.count, "run"));
    if (runs.count == 1) {
        text_addf(&text, " at %s UTC", minute_of(arena, runs.items[0]));
    } else if (runs.count) {
        text_addf(&text, " from %s to %s UTC", minute_of(arena, runs.items[0]),
                  minute_of(arena, runs.items[runs.count - 1]));
    }
    if (replay->batches) {
        text_addf(&text, ", %s", text_count(arena, replay->batches, "batch"));
    }
    if (replay->cutover != NO_INSTANT) {
        text_addf(&text, ", cutover at %s", minute_of(arena, replay->cutover));
    }
    text_add(&text, ".");
    return text_string(&text);
}

const char *phrase_extent(Arena *arena, const Finding *finding)
{
    Strings parts = {0};
    if (finding->rows) {
        LIST_PUSH(arena, &parts, text_count(arena, finding->rows, "row"));
    }
    if (finding->side == SIDE_BOTH) {
        LIST_PUSH(arena, &parts, "on both sides");
    } else if (finding->side != SIDE_UNKNOWN) {
        strings_addf(arena, &parts, "on the %s side", side_word(finding->side));
    }
    if (finding->accepted) {
        strings_addf(arena, &parts, "accepted by %s", finding->accepted);
    }
    if (finding->mended) {
        LIST_PUSH(arena, &parts, "convert fixes this");
    }
    Strings fresh = {0};
    for (size_t i = 0; !finding->accepted && i < finding->periods.count; i++) {
        if (!finding->periods.items[i].accepted) {
            LIST_PUSH(arena, &fresh, finding->periods.items[i].label);
        }
    }
    if (fresh.count && fresh.count < finding->periods.count) {
        strings_addf(arena, &parts, "accepted except for %s%s", fresh.items[0],
                     fresh.count > 1 ? arena_printf(arena, " and %zu more", fresh.count - 1) : "");
    }
    return strings_join(arena, parts, ", ");
}

const char *phrase_place(Arena *arena, const Finding *finding)
{
    if (finding->file && finding->line > 0) {
        return arena_printf(arena, "%s:%d", finding->file, finding->line);
    }
    return finding->file;
}

const char *phrase_some(Arena *arena, Strings names, size_t most)
{
    size_t shown = names.count <= most + 1 ? names.count : most;
    const char *list = strings_join(arena, (Strings){names.items, shown, 0}, ", ");
    return shown == names.count
               ? list
               : arena_printf(arena, "%s and %s more", list, text_number(arena, (int64_t)(names.count - shown)));
}

const char *phrase_fix_label(const Fix *fix)
{
    return fix->verified ? "Fix, proven by replay" : "Fix";
}

const char *phrase_first_run(Arena *arena, const FirstRun *way)
{
    return way->batches < 0 ? way->title
                            : arena_printf(arena, "%s (%s)", way->title, text_count(arena, way->batches, "batch"));
}

EvidenceTable table_of_differing_days(Arena *arena, const Comparison *comparison, size_t limit, size_t *total)
{
    EvidenceTable table = {
        .columns = strings_split(arena, "day,old,new,only in old,only in new", ','),
    };
    *total = 0;
    for (size_t i = 0; i < comparison->days.count; i++) {
        const DayCount *day = &comparison->days.items[i];
        if (day_differs(day) && (*total)++ < limit) {
            LIST_PUSH(arena, &table.cells, datum_text(phrase_day(day)));
            LIST_PUSH(arena, &table.cells, datum_integer(day->legacy));
            LIST_PUSH(arena, &table.cells, datum_integer(day->microbatch));
            LIST_PUSH(arena, &table.cells, datum_integer(day->only_in_legacy));
            LIST_PUSH(arena, &table.cells, datum_integer(day->only_in_microbatch));
        }
    }
    return table;
}

EvidenceTable table_of_anomalies(Arena *arena, const VolumeRecord *volume, size_t limit, size_t *total)
{
    EvidenceTable table = {0};
    const char *headings[] = {
        volume->period, volume->grouped ? "group" : NULL, volume->measure, "expected", "low", "high",
    };
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        if (headings[i]) {
            LIST_PUSH(arena, &table.columns, headings[i]);
        }
    }
    *total = 0;
    for (size_t i = 0; i < volume->periods.count; i++) {
        const VolumePeriod *period = &volume->periods.items[i];
        if (period->anomaly && (*total)++ < limit) {
            LIST_PUSH(arena, &table.cells, datum_text(phrase_period(arena, volume, period)));
            if (volume->grouped) {
                LIST_PUSH(arena, &table.cells, datum_text(period->group));
            }
            LIST_PUSH(arena, &table.cells, datum_real(period->rows));
            LIST_PUSH(arena, &table.cells, datum_real(period->expected));
            LIST_PUSH(arena, &table.cells, datum_real(period->low));
            LIST_PUSH(arena, &table.cells, datum_real(period->high));
        }
    }
    return table;
}
