#include "verdict/status.h"

bool finding_fails(const Finding *finding, Severity fail_on)
{
    return finding->severity <= fail_on && !finding->accepted;
}

/* A difference passes only where accepted findings answer for every row of it. */
static bool difference_is_accepted(const ModelReport *model)
{
    bool any = false;
    int64_t rows = 0;
    for (size_t i = 0; i < model->findings.count; i++) {
        const Finding *finding = &model->findings.items[i];
        if (finding->severity == SEVERITY_ERROR && finding->accepted && !text_starts_with(finding->code, "audit.")) {
            any = true;
            rows += finding->rows;
        }
    }
    int64_t differing = 0;
    int64_t reference = 0;
    return any && (!model_report_rows(model, &differing, &reference) || rows >= differing);
}

Status model_report_status(const ModelReport *model, Severity fail_on)
{
    const MoveRecord *move = model->migration;
    if (move && (move->obstacles.count || (move->rejected && !move->selected))) {
        return STATUS_FAIL;
    }
    if (model->verdict == VERDICT_ERROR) {
        return STATUS_ERROR;
    }
    for (size_t i = 0; i < model->findings.count; i++) {
        if (finding_fails(&model->findings.items[i], fail_on)) {
            return STATUS_FAIL;
        }
    }
    return model->verdict == VERDICT_DIFFERENT && !difference_is_accepted(model) ? STATUS_FAIL : STATUS_PASS;
}

bool report_checked_nothing(const Report *report)
{
    for (size_t i = 0; i < report->models.count; i++) {
        if (report->models.items[i].verdict != VERDICT_NOT_CHECKED || report->models.items[i].unchanged) {
            return false;
        }
    }
    return report->models.count > 0;
}

Status report_status(const Report *report)
{
    Status worst = report->error || report_checked_nothing(report) ? STATUS_ERROR : STATUS_PASS;
    for (size_t i = 0; i < report->models.count; i++) {
        Status status = model_report_status(&report->models.items[i], report->fail_on);
        worst = status > worst ? status : worst;
    }
    return worst;
}

const char *status_name(Status status)
{
    static const char *const NAMES[] = {
        [STATUS_PASS] = "pass",
        [STATUS_FAIL] = "fail",
        [STATUS_ERROR] = "error",
    };
    return NAMES[status];
}
