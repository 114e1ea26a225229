#include "verdict/doubts.h"

#include "verdict/status.h"

void doubt_add(Arena *arena, ModelReport *model, const char *kind, const char *next_step, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    model_report_scope(arena, model, kind, "%s", text);
    for (size_t i = 0; next_step && i < model->scope.count; i++) {
        if (text_equal(model->scope.items[i].text, text)) {
            model->scope.items[i].next_step = next_step;
        }
    }
}

const ScopeEntry *doubt_in_the_way(const ModelReport *model)
{
    bool would_pass =
        model->verdict == VERDICT_IDENTICAL ||
        (model->verdict == VERDICT_DIFFERENT && model_report_status(model, SEVERITY_ERROR) == STATUS_PASS);
    for (size_t i = 0; would_pass && i < model->scope.count; i++) {
        if (model->scope.items[i].next_step) {
            return &model->scope.items[i];
        }
    }
    return NULL;
}

void doubts_apply(Arena *arena, ModelReport *model)
{
    const ScopeEntry *doubt = doubt_in_the_way(model);
    if (doubt) {
        const char *outcome = model->verdict == VERDICT_IDENTICAL ? "no row differs" : "every difference is accepted";
        model->error = arena_printf(arena, "%s, but %s", outcome, doubt->text);
        model->hint = doubt->next_step;
        model->verdict = VERDICT_ERROR;
    }
}

void doubts_leave_unchecked(Arena *arena, ModelReport *model, const char *reason, const char *next_step)
{
    Finding warning = {
        .code = "not_replayed", .subject = "unchanged", .severity = SEVERITY_WARNING, .file = model->file};
    warning.message =
        arena_printf(arena, "%s has not changed, but an upstream change reaches it, and that could not be checked: %s.",
                     model->name, reason);
    warning.fix.text = next_step;
    LIST_PUSH(arena, &model->findings, warning);
    for (size_t i = 0; i < model->scope.count; i++) {
        model->scope.items[i].next_step = NULL;
    }
    if (model->verdict != VERDICT_DIFFERENT) {
        model->verdict = VERDICT_NOT_CHECKED;
        model->comparison = NULL;
    }
}
