/* Several models in a short comment: what is at fault, then a row each, then the rest in a fold. */
#include "reports/digest.h"
#include "reports/markdown/parts.h"
#include "reports/migration.h"
#include "reports/plan.h"

enum {
    FAULTS_BUDGET = BYTE_BUDGET / 4,
    FOLD_BUDGET = BYTE_BUDGET / 8,
    FEWEST_LISTED = 5, /* faults, or lines of a fold; and beyond that one for each model */
    LISTED_COMMANDS = 3,
};

static size_t most_listed(const Report *report)
{
    return report->models.count > FEWEST_LISTED ? report->models.count : FEWEST_LISTED;
}

static const char *fault_item(Arena *arena, const SharedFinding *fault)
{
    const Finding *finding = &fault->finding;
    const Fix *fix = &finding->fix;
    const char *heirs = phrase_heirs(arena, fault);
    Text out = {.arena = arena};
    text_addf(&out, "- %s **%s** · `%s`%s\n  - %s%s%s\n", markdown_mark(TONE_BAD),
              markdown_escape(arena, phrase_models(arena, fault->models)), finding->code,
              markdown_whereabouts(arena, finding), markdown_escape(arena, phrase_shared_message(arena, fault)),
              heirs ? " " : "", heirs ? markdown_escape(arena, heirs) : "");
    if (!fix->text) {
        return text_string(&out);
    }
    text_addf(&out, "  - **%s:** %s", phrase_fix_label(fix), markdown_escape(arena, fix->text));
    if (fix->config.count) {
        text_addf(&out, " %s", markdown_inline(arena, phrase_config(arena, fix->config, (Strings){0})));
    }
    for (size_t i = 0; i < fix->commands.count && i < LISTED_COMMANDS; i++) {
        text_addf(&out, "%s%s", i ? ", then " : " ", markdown_inline(arena, fix->commands.items[i]));
    }
    text_add(&out, fix->commands.count > LISTED_COMMANDS ? ", and more in the HTML report.\n" : "\n");
    return text_string(&out);
}

static Strings fault_items(Arena *arena, const Report *report, const Digest *digest)
{
    Strings items = {0};
    for (size_t i = 0; i < digest->faults.count; i++) {
        LIST_PUSH(arena, &items, fault_item(arena, &digest->faults.items[i]));
    }
    SharedErrors errors = report->migration ? (SharedErrors){0} : errors_by_reason(arena, report);
    for (size_t i = 0; i < errors.count; i++) {
        const char *hint = errors.items[i].first->hint;
        strings_addf(arena, &items, "- %s **Could not check** %s\n%s%s%s", markdown_mark(TONE_BAD),
                     markdown_escape(arena, phrase_shared_error(arena, &errors.items[i])), hint ? "  - " : "",
                     hint ? markdown_escape(arena, hint) : "", hint ? "\n" : "");
    }
    return items;
}

static void add_items(Text *out, Strings items, size_t most, size_t budget, const char *noun)
{
    size_t shown = 0;
    budget += out->length;
    while (shown < items.count && shown < most && markdown_within(out, budget, items.items[shown])) {
        shown++;
    }
    text_add(out, items.count ? "\n" : "");
    markdown_remainder(out, shown, items.count, noun);
}

static void add_fold(Text *out, const Report *report, const char *title, Strings items, const char *noun)
{
    if (items.count) {
        text_addf(out, "<details><summary>%s</summary>\n\n", title);
        add_items(out, items, most_listed(report), FOLD_BUDGET, noun);
        text_add(out, "</details>\n\n");
    }
}

/* The models that do not merely inherit. */
static Models fold_heirs(Arena *arena, const Digest *digest, Models models, Strings *heirs)
{
    Models others = {0};
    for (size_t i = 0; i < models.count; i++) {
        const ModelReport *model = models.items[i];
        if (blame_origins(arena, &digest->blame, model).count) {
            strings_addf(arena, heirs, "- %s: %s\n", markdown_name(arena, model->name),
                         markdown_escape(arena, phrase_outcome_with_origin(arena, digest, model)));
        } else {
            LIST_PUSH(arena, &others, model);
        }
    }
    return others;
}

static Strings warning_items(Arena *arena, const Digest *digest)
{
    Strings items = {0};
    for (size_t i = 0; i < digest->warnings.count; i++) {
        const SharedFinding *warning = &digest->warnings.items[i];
        strings_addf(arena, &items, "- `%s`%s · %s · %s\n", warning->finding.code,
                     warning->finding.accepted ? ", accepted" : "",
                     markdown_escape(arena, phrase_models(arena, warning->models)),
                     markdown_escape(arena, phrase_shared_message(arena, warning)));
    }
    return items;
}

/* A reviewer signs for these, so they are not folded. */
static Strings result_changes(Arena *arena, const Report *report)
{
    Strings items = {0};
    for (size_t i = 0; report->migration && i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        const char *change = phrase_result_change(arena, model);
        if (change) {
            strings_addf(arena, &items, "- %s **%s** · %s\n", markdown_mark(TONE_CAUTION),
                         markdown_name(arena, model->name), markdown_escape(arena, change));
        }
    }
    return items;
}

static void add_overview(Text *out, const Report *report, Models models)
{
    Models listed = {0};
    for (size_t i = 0; i < models.count; i++) {
        const ModelReport *model = models.items[i];
        if (models.count <= LISTED_MODELS || model->findings.count ||
            tone_of_model(model, report->fail_on) != TONE_GOOD) {
            LIST_PUSH(out->arena, &listed, model);
        }
    }
    if (listed.count) {
        markdown_overview(out, listed, report->fail_on);
    }
    if (listed.count < models.count) {
        text_addf(out, "%s %s passed with no finding.\n\n", markdown_mark(TONE_GOOD),
                  text_count(out->arena, (int64_t)(models.count - listed.count), "model"));
    }
}

void markdown_digest(Text *out, const Report *report, Models models)
{
    Arena *arena = out->arena;
    Digest digest = digest_of(arena, report);
    Strings heirs = {0};
    Models others = fold_heirs(arena, &digest, models, &heirs);
    Strings warnings = warning_items(arena, &digest);
    add_items(out, fault_items(arena, report, &digest), most_listed(report), FAULTS_BUDGET, "fault");
    add_items(out, result_changes(arena, report), most_listed(report), FOLD_BUDGET, "changed result");
    add_overview(out, report, others);
    add_fold(out, report,
             arena_printf(arena, "%s only inherit%s a fault", text_count(arena, (int64_t)heirs.count, "model"),
                          heirs.count == 1 ? "s" : ""),
             heirs, "model");
    add_fold(out, report, text_count(arena, (int64_t)warnings.count, "warning"), warnings, "warning");
}
