#include "tests/support/sample_report.h"

static Strings only(Arena *arena, const char *text)
{
    Strings strings = {0};
    LIST_PUSH(arena, &strings, text);
    return strings;
}

static EvidenceTable lateness(Arena *arena, const char *text)
{
    static const int64_t ROWS[] = {112, 19, 9, 6, 4, 1};
    EvidenceTable table = {.key = "lateness", .title = text, .chart = true};
    table.columns = strings_split(arena, "days_late,rows", ',');
    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        LIST_PUSH(arena, &table.cells, datum_integer((int64_t)i));
        LIST_PUSH(arena, &table.cells, datum_integer(ROWS[i]));
    }
    LIST_PUSH(arena, &table.markers, (ChartMarker){"microbatch window", 1});
    LIST_PUSH(arena, &table.markers, (ChartMarker){text, 5});
    return table;
}

static Finding late_rows(Arena *arena, const char *text)
{
    Finding finding = {.code = "lookback",
                       .side = SIDE_MICROBATCH,
                       .rows = 20,
                       .message = text,
                       .file = text,
                       .line = 3,
                       .fix = {.text = text, .commands = only(arena, text), .verified = true}};
    facts_add(arena, &finding.facts, "input", datum_text(text));
    facts_add(arena, &finding.facts, "zones", datum_texts(only(arena, text)));
    facts_add(arena, &finding.fix.config, "lookback", datum_integer(5));
    LIST_PUSH(arena, &finding.tables, lateness(arena, text));
    return finding;
}

static Comparison *comparison_of(Arena *arena, const char *text)
{
    Comparison *comparison = ARENA_NEW(arena, Comparison);
    *comparison = (Comparison){.event_time = text,
                               .key = only(arena, text),
                               .legacy_rows = 151,
                               .microbatch_rows = 131,
                               .only_in_legacy = 20,
                               .sample_columns = only(arena, text),
                               .has_full_refresh = true,
                               .full_refresh_rows = 151,
                               .microbatch_stray = {.missing = 20}};
    LIST_PUSH(arena, &comparison->days, (DayCount){NULL, 1, 1, 0, 0});
    LIST_PUSH(arena, &comparison->days, (DayCount){"2025-03-01", 70, 70, 0, 0});
    LIST_PUSH(arena, &comparison->days, (DayCount){"2025-03-04", 80, 60, 20, 0});
    LIST_PUSH(arena, &comparison->columns, (ColumnReport){text, text, text, 2});
    LIST_PUSH(arena, &comparison->samples, (SampleRow){.legacy = only(arena, text).items, .copies = 2});
    LIST_PUSH(arena, &comparison->sql, (ShownSql){text, text});
    return comparison;
}

ModelReport sample_replay(Arena *arena, const char *text)
{
    ModelReport model = {.name = text, .file = text, .verdict = VERDICT_DIFFERENT, .notes = only(arena, text)};
    model.comparison = comparison_of(arena, text);
    model.replay = ARENA_NEW(arena, ReplayRecord);
    *model.replay = (ReplayRecord){.legacy = text, .microbatch = text, .cutover = NO_INSTANT, .batches = 7};
    LIST_PUSH(arena, &model.replay->runs, instant_of(2025, 3, 4, 6, 0, 0));
    LIST_PUSH(arena, &model.replay->runs, instant_of(2025, 3, 5, 6, 0, 0));
    facts_add(arena, &model.replay->tables, "legacy", datum_text(text));
    model_report_scope(arena, &model, "where", "only where %s", text);
    LIST_PUSH(arena, &model.findings, late_rows(arena, text));
    return model;
}

ModelReport sample_audit(Arena *arena, const char *text)
{
    ModelReport model = {.name = text, .verdict = VERDICT_NEEDS_WORK, .audit = ARENA_NEW(arena, AuditRecord)};
    model.audit->verdict = model.verdict;
    facts_add(arena, &model.audit->proposal, "event_time", datum_text(text));
    facts_add(arena, &model.audit->proposal, "lookback", datum_integer(1200));
    facts_add(arena, &model.audit->measured, "oldest_row", datum_text(text));
    model.audit->guessed = only(arena, "event_time");
    LIST_PUSH(arena, &model.audit->first_runs, (FirstRun){"full_refresh", text, text, 30, only(arena, text)});
    LIST_PUSH(arena, &model.findings,
              (Finding){.code = "audit.local_days", .severity = SEVERITY_WARNING, .message = text});
    return model;
}

ModelReport sample_volume(Arena *arena, const char *text)
{
    ModelReport model = {.name = text, .verdict = VERDICT_ANOMALOUS, .volume = ARENA_NEW(arena, VolumeRecord)};
    *model.volume = (VolumeRecord){.period = "day", .grouped = true, .measure = text};
    for (int day = 1; day <= 28; day++) {
        Instant start = instant_of(2025, 2, day, 0, 0, 0);
        double expected = day % 7 < 2 ? 600.5 : 1000;
        LIST_PUSH(arena, &model.volume->periods,
                  (VolumePeriod){start, instant_date(arena, start), text,
                                 day == 20 ? 0 : 600 + 400 * (day % 7 >= 2) + day, expected, expected * 0.8,
                                 expected * 1.25, day == 20});
    }
    LIST_PUSH(arena, &model.findings, (Finding){.code = "volume.empty", .message = text});
    return model;
}

Report sample_report(Arena *arena, ModelReport model)
{
    Report report = {.command = "replay", .warehouse = "snowflake", .started = instant_of(2025, 3, 6, 0, 0, 0)};
    LIST_PUSH(arena, &report.models, model);
    return report;
}
