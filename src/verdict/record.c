#include "verdict/record.h"

#include <inttypes.h>

Datum datum_text(const char *text)
{
    return (Datum){.kind = text ? DATUM_TEXT : DATUM_NULL, .text = text};
}

Datum datum_integer(int64_t integer)
{
    return (Datum){.kind = DATUM_INTEGER, .integer = integer};
}

Datum datum_real(double real)
{
    return (Datum){.kind = DATUM_REAL, .real = real};
}

Datum datum_texts(Strings texts)
{
    return (Datum){.kind = DATUM_TEXTS, .texts = texts};
}

Datum datum_boolean(bool truth)
{
    return (Datum){.kind = DATUM_BOOLEAN, .integer = truth};
}

void facts_add(Arena *arena, Facts *facts, const char *key, Datum value)
{
    LIST_PUSH(arena, facts, (Fact){key, value});
}

size_t evidence_rows(const EvidenceTable *table)
{
    return table->columns.count ? table->cells.count / table->columns.count : 0;
}

Datum evidence_cell(const EvidenceTable *table, size_t row, size_t column)
{
    return table->cells.items[row * table->columns.count + column];
}

bool evidence_is_numeric(const EvidenceTable *table, size_t column)
{
    DatumKind kind = evidence_rows(table) ? evidence_cell(table, 0, column).kind : DATUM_NULL;
    return kind == DATUM_INTEGER || kind == DATUM_REAL;
}

bool day_differs(const DayCount *day)
{
    return day->legacy != day->microbatch || day->only_in_legacy || day->only_in_microbatch;
}

bool model_report_rows(const ModelReport *model, int64_t *differing, int64_t *reference)
{
    *differing = *reference = 0;
    if (model->comparison) {
        *differing = model->comparison->only_in_legacy + model->comparison->only_in_microbatch;
        *reference = model->comparison->legacy_rows;
    } else if (model->verified) {
        *differing = model->verified->total.missing + model->verified->total.extra;
        *reference = model->verified->total.expected;
    }
    return model->comparison || model->verified;
}

void model_report_fail(Arena *arena, ModelReport *model, const Error *err)
{
    model->verdict = VERDICT_ERROR;
    model->error = error_text(arena, err);
    model->error_reason = arena_strdup(arena, err->message);
    model->error_kind = err->kind;
    model->hint = err->hint[0] ? arena_strdup(arena, err->hint) : NULL;
}

void report_fail(Arena *arena, Report *report, const Error *err)
{
    if (report->error) {
        return;
    }
    report->error = error_text(arena, err);
    report->hint = err->hint[0] ? arena_strdup(arena, err->hint) : NULL;
    if (report->migration) {
        report->migration->written = false;
    }
    for (size_t i = 0; i < report->models.count; i++) {
        ModelReport *model = &report->models.items[i];
        if (model->verdict == VERDICT_ERROR && !model->error) {
            model_report_fail(arena, model, err);
        }
    }
}

void model_report_scope(Arena *arena, ModelReport *model, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < model->scope.count; i++) {
        if (text_equal(model->scope.items[i].kind, kind) && text_equal(model->scope.items[i].text, text)) {
            return;
        }
    }
    LIST_PUSH(arena, &model->scope, (ScopeEntry){kind, text, NULL});
}

void finding_settle_periods(Finding *finding, const char *means)
{
    bool all = finding->periods.count > 0;
    for (size_t i = 0; i < finding->periods.count; i++) {
        all &= finding->periods.items[i].accepted;
    }
    finding->accepted = finding->accepted || !all ? finding->accepted : means;
}

/* FNV-1a. Baselines store these ids, so the function must never change. */
const char *finding_id(Arena *arena, const ModelReport *model, const Finding *finding)
{
    const char *identity =
        arena_printf(arena, "%s\n%s\n%s\n%s\n%s", model->name, finding->code, finding->subject ? finding->subject : "",
                     side_name(finding->unconfirmed ? SIDE_LEGACY : finding->side), severity_name(finding->severity));
    uint64_t hash = UINT64_C(14695981039346656037);
    for (const char *at = identity; *at; at++) {
        hash = (hash ^ (unsigned char)*at) * UINT64_C(1099511628211);
    }
    return arena_printf(arena, "%016" PRIx64, hash);
}

const char *severity_name(Severity severity)
{
    static const char *const NAMES[] = {
        [SEVERITY_ERROR] = "error",
        [SEVERITY_WARNING] = "warning",
        [SEVERITY_INFO] = "info",
    };
    return NAMES[severity];
}

const char *side_word(Side side)
{
    return side == SIDE_LEGACY ? "old" : "new";
}

const char *side_table(Side side)
{
    return side == SIDE_LEGACY ? "the old table" : "the new table";
}

const char *side_name(Side side)
{
    static const char *const NAMES[] = {
        [SIDE_UNKNOWN] = "unknown",
        [SIDE_LEGACY] = "legacy",
        [SIDE_MICROBATCH] = "microbatch",
        [SIDE_BOTH] = "both",
    };
    return NAMES[side];
}

const char *verdict_name(Verdict verdict)
{
    static const char *const NAMES[] = {
        [VERDICT_ERROR] = "error",           [VERDICT_IDENTICAL] = "identical",
        [VERDICT_DIFFERENT] = "different",   [VERDICT_PLANNED] = "planned",
        [VERDICT_READY] = "ready",           [VERDICT_NEEDS_WORK] = "needs_work",
        [VERDICT_UNSUITABLE] = "unsuitable", [VERDICT_NORMAL] = "normal",
        [VERDICT_ANOMALOUS] = "anomalous",   [VERDICT_NOT_CHECKED] = "not_checked",
        [VERDICT_DRILLED] = "drilled",
    };
    return NAMES[verdict];
}

const char *effort_name(Effort effort)
{
    static const char *const NAMES[] = {
        [EFFORT_DONE] = "done",
        [EFFORT_AUTOMATIC] = "automatic",
        [EFFORT_NEEDS_INPUT] = "needs_input",
        [EFFORT_REDESIGN] = "redesign",
    };
    return NAMES[effort];
}

Effort effort_of(const ModelReport *model)
{
    return model->audit && !model->error ? model->audit->move.effort : EFFORT_UNKNOWN;
}
