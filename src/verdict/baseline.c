#include "verdict/baseline.h"

#include "base/json.h"

typedef struct {
    const char *id;
    int64_t rows;
    int64_t lost_rows;
    bool claimed; /* a known finding answers for one finding of today, and not for a second like it */
} KnownFinding;

/* What the baseline says of one model. */
typedef struct {
    const json_t *model; /* or NULL */
    LIST(KnownFinding) findings;
    bool is_first_release; /* which counted no lost rows, and had other names for some causes */
} Known;

static int64_t count_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static Known known_of(Arena *arena, const json_t *models, const char *name)
{
    Known known = {0};
    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *model = json_array_get(models, i);
        const json_t *findings = json_object_get(model, "findings");
        known.model = text_equal(json_text(model, "name"), name) ? model : known.model;
        for (size_t j = 0; j < json_array_size(findings); j++) {
            const json_t *finding = json_array_get(findings, j);
            known.is_first_release |= !json_object_get(finding, "lost_rows");
            LIST_PUSH(arena, &known.findings,
                      (KnownFinding){json_text(finding, "id"), count_at(finding, "rows"),
                                     count_at(finding, "lost_rows"), false});
        }
    }
    return known;
}

/* The id holds the severity, so a finding that has become milder is also looked up as it was. */
static KnownFinding *find_known(Arena *arena, const Known *known, const ModelReport *model, Finding finding)
{
    for (int severity = (int)finding.severity; severity >= SEVERITY_ERROR; severity--) {
        finding.severity = (Severity)severity;
        const char *id = finding_id(arena, model, &finding);
        for (size_t i = 0; i < known->findings.count; i++) {
            if (!known->findings.items[i].claimed && text_equal(known->findings.items[i].id, id)) {
                return &known->findings.items[i];
            }
        }
    }
    return NULL;
}

/* The most rows that a finding of the first release can have lost. Those that a key paired were there. Without a key, a
 * row that only the rewrite had stood for one, unless another finding took it. */
static int64_t most_lost(const json_t *model, int64_t rows)
{
    const json_t *columns = json_object_get(model, "columns");
    int64_t old = count_at(model, "only_in_legacy");
    int64_t paired = json_array_size(json_object_get(model, "key")) ? 0 : rows - old;
    for (size_t i = 0; i < json_array_size(columns); i++) {
        int64_t changed = count_at(json_array_get(columns, i), "changed_rows");
        paired = changed > paired ? changed : paired;
    }
    return old > paired ? old - paired : 0;
}

/* Whether no day differs in more rows, on either side. */
static bool no_day_is_worse(const json_t *model, const Comparison *comparison)
{
    const json_t *days = json_object_get(model, "days");
    for (size_t i = 0; i < comparison->days.count; i++) {
        const DayCount *day = &comparison->days.items[i];
        const json_t *before = NULL;
        for (size_t k = 0; (day->only_in_legacy || day->only_in_microbatch) && !before && k < json_array_size(days);
             k++) {
            before = text_equal(json_text(json_array_get(days, k), "day"), day->day) ? json_array_get(days, k) : NULL;
        }
        if (day->only_in_legacy > count_at(before, "only_in_legacy") ||
            day->only_in_microbatch > count_at(before, "only_in_microbatch")) {
            return false;
        }
    }
    return comparison->only_in_legacy <= count_at(model, "only_in_legacy") &&
           comparison->only_in_microbatch <= count_at(model, "only_in_microbatch");
}

static bool has_new_name(const Finding *finding)
{
    static const char *const NAMES[] = {"row_order",         "overwrite",   "coarse_key",         "changing_key",
                                        "narrow_partitions", "kept_column", "no_longer_given",    "run_edge",
                                        "partial",           "wiped",       "dropped_at_run_edge"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (text_equal(finding->code, NAMES[i]) || text_equal(finding->subject, NAMES[i])) {
            return true;
        }
    }
    return false;
}

/* Whether the finding's rows are among those that the first release saw, whatever it called them. It saw no runs but
 * the main ones, so in others that holds only for a cause that it had no name for. */
static bool is_named_anew(const Gate *gate, const Known *known, const ModelReport *model, const Finding *finding)
{
    const json_t *before = known->model;
    if (!known->is_first_release || !model->comparison || !finding_is_rows(finding) ||
        !(count_at(before, "only_in_legacy") || count_at(before, "only_in_microbatch"))) {
        return false;
    }
    return gate->any_rows ? has_new_name(finding) : no_day_is_worse(before, model->comparison);
}

/* How many lost rows the baseline allows a finding. `before` is NULL where it has no such finding. */
static int64_t lost_before(const Known *known, const KnownFinding *before, const Comparison *comparison)
{
    if (!known->is_first_release) {
        return before ? before->lost_rows : 0;
    }
    int64_t old = count_at(known->model, "only_in_legacy");
    int64_t new = count_at(known->model, "only_in_microbatch");
    bool is_unchanged = comparison && comparison->only_in_legacy == old && comparison->only_in_microbatch == new;
    return is_unchanged ? old : most_lost(known->model, before ? before->rows : old + new);
}

/* The periods of a model's findings move with the days that are checked, so each is looked up by itself, under any
 * finding of its code. False where the baseline has no such finding with periods. */
static bool accept_periods(Arena *arena, const Gate *gate, const json_t *model, Finding *finding)
{
    const json_t *findings = json_object_get(model, "findings");
    bool any = false;
    for (size_t i = 0; finding->periods.count && i < json_array_size(findings); i++) {
        const json_t *before = json_array_get(findings, i);
        const json_t *periods =
            text_equal(json_text(before, "code"), finding->code) ? json_object_get(before, "periods") : NULL;
        any |= periods != NULL;
        for (size_t k = 0; k < finding->periods.count; k++) {
            FindingPeriod *period = &finding->periods.items[k];
            const json_t *rows = json_object_get(periods, period->label);
            period->accepted |= rows && period->rows - period->slack <= json_integer_value(rows);
        }
    }
    finding_settle_periods(finding, arena_printf(arena, "--baseline %s", gate->baseline_path));
    return any;
}

void baseline_apply(Arena *arena, const Gate *gate, ModelReport *model)
{
    Arena scratch = {0};
    Known known = known_of(&scratch, gate->baseline, model->name);
    for (size_t i = 0; i < model->findings.count; i++) {
        Finding *finding = &model->findings.items[i];
        if (accept_periods(arena, gate, known.model, finding)) {
            continue;
        }
        KnownFinding *before = finding->accepted ? NULL : find_known(&scratch, &known, model, *finding);
        bool named_anew = !finding->accepted && is_named_anew(gate, &known, model, finding);
        if (before) {
            before->claimed = true;
        } else if (!named_anew) {
            continue;
        }
        int64_t lost = lost_before(&known, before, model->comparison);
        if (before && !named_anew && !gate->any_rows && finding->rows > before->rows) {
            strings_addf(arena, &model->notes, "%s is worse than in the baseline: %s, up from %s.", finding->code,
                         text_count(arena, finding->rows, "row"), text_number(arena, before->rows));
        } else if (finding->lost_rows > lost && !(gate->any_rows && lost)) {
            strings_addf(arena, &model->notes,
                         "%s is worse than in the baseline: the rewrite lacks %s altogether, up from %s.",
                         finding->code, text_count(arena, finding->lost_rows, "row"), text_number(arena, lost));
        } else {
            finding->accepted = arena_printf(arena, "--baseline %s", gate->baseline_path);
        }
    }
    arena_release(&scratch);
}
