#include "verdict/gate.h"

#include "verdict/baseline.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define LOST_ROWS "lost_rows"

/* A cause that is accepted is accepted where the audit foresees it too. */
static bool names_code(const char *pattern, const char *code)
{
    return fnmatch(pattern, code, 0) == 0 ||
           (text_starts_with(code, "audit.") && text_equal(pattern, code + strlen("audit.")));
}

static bool accepts(const Gate *gate, const char *code)
{
    for (size_t i = 0; i < gate->accepted_codes.count; i++) {
        if (names_code(gate->accepted_codes.items[i], code)) {
            return true;
        }
    }
    return false;
}

bool gate_accepts_lost_rows(const Gate *gate)
{
    return accepts(gate, LOST_ROWS);
}

static bool blames_legacy_for(const ModelReport *model, const char *code)
{
    for (size_t i = 0; i < model->findings.count; i++) {
        const Finding *finding = &model->findings.items[i];
        if ((finding->side == SIDE_LEGACY || finding->unconfirmed) && text_equal(finding->code, code)) {
            return true;
        }
    }
    return false;
}

/* A code covers lost rows only where it can mean nothing but their loss: not a change of values, nor repeated rows, nor
 * a fault that the old model has. */
static bool loses_unasked(const Gate *gate, const ModelReport *model, const Finding *finding)
{
    return finding->lost_rows && !accepts(gate, LOST_ROWS) &&
           (text_equal(finding->code, "logic") || text_equal(finding->subject, "coarse_key") ||
            blames_legacy_for(model, finding->code));
}

static void accept_codes(Arena *arena, const Gate *gate, ModelReport *model)
{
    for (size_t i = 0; i < gate->accepted_codes.count; i++) {
        const char *code = gate->accepted_codes.items[i];
        Strings others = {0};
        for (size_t j = 0; j < model->findings.count; j++) {
            Finding *finding = &model->findings.items[j];
            if (!names_code(code, finding->code)) {
                LIST_PUSH(arena, &others, finding->code);
            } else if (loses_unasked(gate, model, finding)) {
                strings_addf(arena, &model->notes,
                             "--accept %s does not cover the %s that the rewrite lacks altogether. If that is meant "
                             "too, add --accept " LOST_ROWS ".",
                             code, text_count(arena, finding->lost_rows, "row"));
            } else {
                finding->accepted = arena_printf(arena, "--accept %s", code);
            }
        }
        const char *nearest = others.count == model->findings.count ? strings_nearest(others, code) : NULL;
        if (nearest) {
            strings_addf(arena, &model->notes, "--accept %s matches no finding. Did you mean %s?", code, nearest);
        }
    }
}

/* A day names its periods of every group, and a wildcard several days. */
static void accept_days(Arena *arena, const Gate *gate, Finding *finding)
{
    for (size_t i = 0; i < gate->accepted_codes.count; i++) {
        const char *day = gate->accepted_codes.items[i];
        for (size_t k = 0; isdigit((unsigned char)*day) && k < finding->periods.count; k++) {
            FindingPeriod *period = &finding->periods.items[k];
            period->accepted |= fnmatch(day, arena_strndup(arena, period->label, strcspn(period->label, " ")), 0) == 0;
        }
        finding_settle_periods(finding, arena_printf(arena, "--accept %s", day));
    }
}

bool finding_is_rows(const Finding *finding)
{
    return finding->severity == SEVERITY_ERROR && finding->rows > 0 && !text_equal(finding->code, "schema") &&
           !text_starts_with(finding->code, "audit.");
}

static void accept_few_rows(Arena *arena, const Gate *gate, ModelReport *model)
{
    int64_t differing = 0;
    int64_t reference = 0;
    if (!model_report_rows(model, &differing, &reference)) {
        return;
    }
    for (size_t i = 0; i < model->findings.count; i++) {
        const Finding *finding = &model->findings.items[i];
        if (finding_is_rows(finding) && (finding->accepted || accepts(gate, finding->code))) {
            differing -= finding->rows - (finding->accepted ? 0 : finding->lost_rows);
            continue;
        }
        for (size_t k = 0; finding_is_rows(finding) && k < finding->periods.count; k++) {
            differing -= finding->periods.items[k].accepted ? finding->periods.items[k].rows : 0;
        }
    }
    double allowed = gate->max_amount * (gate->max_is_percent ? (double)reference / 100 : 1);
    if ((double)differing > allowed * (1 + 1e-12)) { /* 0.7% of 1,000 rows is 7, whatever the rounding */
        strings_addf(arena, &model->notes, "The difference of %s is more than --max-diff %s.",
                     text_count(arena, differing, "row"), gate->max_diff);
        return;
    }
    for (size_t i = 0; i < model->findings.count; i++) {
        Finding *finding = &model->findings.items[i];
        if (!finding->accepted && finding_is_rows(finding)) {
            finding->accepted = arena_printf(arena, "--max-diff %s", gate->max_diff);
        }
    }
}

void gate_apply(Arena *arena, const Gate *gate, ModelReport *model)
{
    accept_codes(arena, gate, model);
    for (size_t i = 0; i < model->findings.count; i++) {
        accept_days(arena, gate, &model->findings.items[i]);
    }
    if (gate->baseline) {
        baseline_apply(arena, gate, model);
    }
    if (gate->max_diff) {
        accept_few_rows(arena, gate, model);
    }
}
