/* GitHub Actions' workflow commands. */
#include "reports/formats.h"
#include "reports/phrases.h"
#include "reports/shown.h"
#include "verdict/status.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *escape_message(Arena *arena, const char *text)
{
    return text_replace(arena, text_replace(arena, shown_text(arena, text), "%", "%25"), "\n", "%0A");
}

static const char *escape_property(Arena *arena, const char *text)
{
    return text_replace(arena, text_replace(arena, escape_message(arena, text), ":", "%3A"), ",", "%2C");
}

/* GitHub takes a path from the root of the checkout, whatever the step's working directory. */
static const char *path_in_checkout(Arena *arena, const char *checkout, const char *path)
{
    char root[PATH_MAX];
    char file[PATH_MAX];
    if (!checkout || !realpath(checkout, root) || !realpath(path, file)) {
        return path;
    }
    const char *prefix = arena_printf(arena, "%s/", root);
    return text_starts_with(file, prefix) ? arena_strdup(arena, file + strlen(prefix)) : path;
}

typedef struct {
    const char *level;
    const char *title;
    const char *file; /* or NULL */
    int line;
    const char *message;
    const char *advice; /* or NULL */
} Annotation;

static void annotate(Text *out, const char *checkout, Annotation annotation)
{
    Arena *arena = out->arena;
    text_addf(out, "::%s ", annotation.level);
    if (annotation.file) {
        text_addf(out, "file=%s,", escape_property(arena, path_in_checkout(arena, checkout, annotation.file)));
        if (annotation.line > 0) {
            text_addf(out, "line=%d,", annotation.line);
        }
    }
    text_addf(out, "title=%s::%s", escape_property(arena, annotation.title), escape_message(arena, annotation.message));
    if (annotation.advice) {
        text_addf(out, "%%0A%s", escape_message(arena, annotation.advice));
    }
    text_add(out, "\n");
}

static const char *advice_of(Arena *arena, const ModelReport *model, const Finding *finding)
{
    Strings lines = {0};
    if (finding->fix.text) {
        strings_addf(arena, &lines, "%s: %s", phrase_fix_label(&finding->fix), finding->fix.text);
    }
    if (finding->accepted) {
        strings_addf(arena, &lines, "Accepted by %s.", finding->accepted);
    }
    strings_addf(arena, &lines, "Verdict: %s", phrase_verdict_in_scope(arena, model));
    return strings_join(arena, lines, "\n");
}

static void annotate_model(Text *out, const char *checkout, const ModelReport *model, Severity fail_on)
{
    Arena *arena = out->arena;
    Findings findings = model->migration ? findings_by_severity(arena, model) : model->findings;
    if (model->error && !model->migration) {
        annotate(out, checkout, (Annotation){"error", model->name, model->file, 0, model->error, model->hint});
    }
    for (size_t i = 0; i < findings.count; i++) {
        const Finding *finding = &findings.items[i];
        if (finding->severity == SEVERITY_INFO) {
            continue; /* GitHub shows few annotations, and these would crowd out the rest */
        }
        const char *mild = finding->accepted ? "notice" : "warning";
        annotate(out, checkout,
                 (Annotation){.level = finding_fails(finding, fail_on) ? "error" : mild,
                              .title = arena_printf(arena, "%s in %s", finding->code, model->name),
                              .file = finding->file ? finding->file : model->file,
                              .line = finding->file ? finding->line : 0,
                              .message = finding->message,
                              .advice = advice_of(arena, model, finding)});
    }
}

const char *report_annotations(Arena *arena, const Report *report, const char *checkout)
{
    Text out = {.arena = arena};
    for (size_t i = 0; i < report->models.count; i++) {
        annotate_model(&out, checkout, &report->models.items[i], report->fail_on);
    }
    if (report->error) {
        annotate(
            &out, checkout,
            (Annotation){.level = "error", .title = "batchproof", .message = report->error, .advice = report->hint});
    }
    return text_string(&out);
}

const char *annotations_defuse(Arena *arena, const char *log)
{
    Text out = {.arena = arena};
    bool line_is_blank = true; /* the runner trims each line, of Unicode's spaces too */
    for (const char *at = log; *at; at++) {
        if ((line_is_blank && text_starts_with(at, "::")) || text_starts_with(at, "##[")) {
            text_addf(&out, "\\x%02x", (unsigned)*at);
        } else {
            text_add_char(&out, *at);
        }
        line_is_blank = *at == '\n' || (line_is_blank && (strchr(" \t", *at) || (unsigned char)*at >= 0x80));
    }
    return text_string(&out);
}
