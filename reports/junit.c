#include "reports/formats.h"
#include "reports/markup.h"
#include "reports/phrases.h"
#include "verdict/status.h"

typedef struct {
    Text cases;
    size_t tests;
    size_t failures;
    size_t errors;
    size_t skipped;
} Suite;

static void open_case(Suite *suite, const Report *report, const char *name, const char *file)
{
    Arena *arena = suite->cases.arena;
    suite->tests++;
    text_addf(&suite->cases, "    <testcase classname=\"batchproof.%s\" name=\"%s\"", report->command,
              markup_escape(arena, name));
    if (file) {
        text_addf(&suite->cases, " file=\"%s\"", markup_escape(arena, file));
    }
    text_add(&suite->cases, ">\n");
}

static void add_outcome(Suite *suite, const char *tag, const char *type, const char *message, const char *body)
{
    Arena *arena = suite->cases.arena;
    text_addf(&suite->cases, "      <%s type=\"%s\" message=\"%s\">%s</%s>\n", tag, type, markup_escape(arena, message),
              markup_escape(arena, body ? body : ""), tag);
}

static const char *failing_code(const ModelReport *model, Severity fail_on)
{
    if (model->migration && model->migration->obstacles.count) {
        return model->migration->obstacles.items[0].code;
    }
    for (size_t i = 0; i < model->findings.count; i++) {
        if (finding_fails(&model->findings.items[i], fail_on)) {
            return model->findings.items[i].code;
        }
    }
    return verdict_name(model->verdict);
}

static void add_model(Suite *suite, const Report *report, const ModelReport *model)
{
    Arena *arena = suite->cases.arena;
    const char *verdict = phrase_verdict_in_scope(arena, model);
    const char *details = report_terminal_model(arena, model, report->fail_on);
    Status status = model_report_status(model, report->fail_on);
    open_case(suite, report, model->name, model->file);
    if (status == STATUS_ERROR) {
        suite->errors++;
        add_outcome(suite, "error", "error", model->error ? model->error : verdict, model->hint);
    } else if (status == STATUS_FAIL) {
        suite->failures++;
        add_outcome(suite, "failure", failing_code(model, report->fail_on), verdict, details);
    } else if (model->verdict == VERDICT_NOT_CHECKED || model->verdict == VERDICT_PLANNED) {
        suite->skipped++;
        text_addf(&suite->cases, "      <skipped message=\"%s\"/>\n", markup_escape(arena, verdict));
    }
    if (status != STATUS_FAIL) {
        text_addf(&suite->cases, "      <system-out>%s</system-out>\n", markup_escape(arena, details));
    }
    text_add(&suite->cases, "    </testcase>\n");
}

const char *report_junit(Arena *arena, const Report *report)
{
    Suite suite = {.cases = {.arena = arena}};
    for (size_t i = 0; i < report->models.count; i++) {
        add_model(&suite, report, &report->models.items[i]);
    }
    /* CI reads only test cases, so what stopped the command is one. */
    if (report->error || report_checked_nothing(report)) {
        open_case(&suite, report, report->command, NULL);
        suite.errors++;
        add_outcome(&suite, "error", "error", report->error ? report->error : "no model could be checked",
                    report->hint);
        text_add(&suite.cases, "    </testcase>\n");
    }
    const char *counts =
        arena_printf(arena, "tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", suite.tests, suite.failures, suite.errors);
    const char *remarks = arena_printf(arena, "%s\n%s\n%s",
                                       report->migration ? report_terminal_runbook(arena, report->migration)
                                                         : report_terminal_repair(arena, report->repair),
                                       strings_join(arena, report->notes, "\n"), phrase_setting(arena, report));
    return arena_printf(arena,
                        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                        "<testsuites name=\"batchproof\" %s>\n"
                        "  <testsuite name=\"batchproof %s\" %s skipped=\"%zu\" timestamp=\"%.19s\">\n"
                        "%s"
                        "    <system-out>%s</system-out>\n"
                        "  </testsuite>\n"
                        "</testsuites>\n",
                        counts, report->command, counts, suite.skipped, instant_iso(arena, report->started),
                        text_string(&suite.cases), markup_escape(arena, text_trim(arena, remarks)));
}
