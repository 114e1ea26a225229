/* The order in which every format lists models and findings. */
#include "reports/migration.h"
#include "reports/plan.h"
#include "verdict/status.h"

static Models models_by_verdict(Arena *arena, const Report *report)
{
    static const Verdict ORDER[] = {
        VERDICT_ERROR,  VERDICT_DIFFERENT, VERDICT_ANOMALOUS, VERDICT_NEEDS_WORK, VERDICT_IDENTICAL,   VERDICT_READY,
        VERDICT_NORMAL, VERDICT_DRILLED,   VERDICT_PLANNED,   VERDICT_UNSUITABLE, VERDICT_NOT_CHECKED,
    };
    _Static_assert(COUNT_OF(ORDER) == VERDICT_NOT_CHECKED + 1, "every verdict has its place");
    Models models = {0};
    for (int status = STATUS_ERROR; status >= STATUS_PASS; status--) {
        for (size_t rank = 0; rank < COUNT_OF(ORDER); rank++) {
            for (size_t i = 0; i < report->models.count; i++) {
                const ModelReport *model = &report->models.items[i];
                if (model->verdict == ORDER[rank] && (int)model_report_status(model, report->fail_on) == status) {
                    LIST_PUSH(arena, &models, model);
                }
            }
        }
    }
    return models;
}

/* Errors and failures, and then what to do first. */
static Models models_by_effort(Arena *arena, const Report *report)
{
    static const Effort ORDER[] = {EFFORT_AUTOMATIC, EFFORT_NEEDS_INPUT, EFFORT_REDESIGN, EFFORT_DONE, EFFORT_UNKNOWN};
    Models models = {0};
    for (int status = STATUS_ERROR; status >= STATUS_PASS; status--) {
        for (size_t rank = 0; rank < COUNT_OF(ORDER); rank++) {
            for (size_t i = 0; i < report->models.count; i++) {
                const ModelReport *model = &report->models.items[i];
                if (effort_of(model) == ORDER[rank] && (int)model_report_status(model, report->fail_on) == status) {
                    LIST_PUSH(arena, &models, model);
                }
            }
        }
    }
    return models;
}

Models models_worst_first(Arena *arena, const Report *report)
{
    return report->plan ? models_by_effort(arena, report) : models_by_verdict(arena, report);
}

Standing standing_of(Arena *arena, const ModelReport *model)
{
    return model->migration ? standing_in_migration(model)
           : has_effort(model)
               ? standing_of_effort(effort_of(model))
               : (Standing){verdict_name(model->verdict), phrase_key(arena, verdict_name(model->verdict)),
                            tone_of_verdict(model->verdict), NULL};
}

Strings codes_worth_noting(Arena *arena, const ModelReport *model)
{
    Strings codes = {0};
    Findings findings = findings_by_severity(arena, model);
    for (size_t i = 0; i < findings.count; i++) {
        const Finding *finding = &findings.items[i];
        bool notable = finding->severity != SEVERITY_INFO || model->verdict == VERDICT_UNSUITABLE;
        if (notable && !finding->mended && !strings_contain(codes, finding->code)) {
            LIST_PUSH(arena, &codes, finding->code);
        }
    }
    return codes;
}

static bool is_among(Findings findings, const Finding *wanted)
{
    for (size_t i = 0; i < findings.count; i++) {
        if (text_equal(findings.items[i].code, wanted->code) &&
            text_equal(findings.items[i].message, wanted->message)) {
            return true;
        }
    }
    return false;
}

/* An obstacle stops a migration, and is no more than a warning to an audit. */
static Findings with_obstacles(Arena *arena, const ModelReport *model)
{
    Findings all = {0};
    for (size_t i = 0; model->migration && i < model->migration->obstacles.count; i++) {
        LIST_PUSH(arena, &all, model->migration->obstacles.items[i]);
        all.items[i].severity = SEVERITY_ERROR;
    }
    Findings obstacles = {all.items, all.count, 0};
    for (size_t i = 0; i < model->findings.count; i++) {
        if (!is_among(obstacles, &model->findings.items[i])) {
            LIST_PUSH(arena, &all, model->findings.items[i]);
        }
    }
    for (size_t i = 0; model->audit && i < model->audit->move.obstacles.count; i++) {
        Finding obstacle = model->audit->move.obstacles.items[i];
        obstacle.severity = SEVERITY_WARNING;
        if (!is_among(model->findings, &obstacle)) {
            LIST_PUSH(arena, &all, obstacle);
        }
    }
    return all;
}

Findings findings_by_severity(Arena *arena, const ModelReport *model)
{
    Findings all = with_obstacles(arena, model);
    Findings sorted = {0};
    for (Severity severity = SEVERITY_ERROR; severity <= SEVERITY_INFO; severity++) {
        for (int mended = 0; mended <= 1; mended++) {
            for (size_t i = 0; i < all.count; i++) {
                if (all.items[i].severity == severity && all.items[i].mended == mended) {
                    LIST_PUSH(arena, &sorted, all.items[i]);
                }
            }
        }
    }
    return sorted;
}
