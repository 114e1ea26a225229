#include "checks/diagnose/causes/list.h"

static const struct {
    const char *reason;
    const char *fix;
} WORDS[] = {
    [SEARCH_FINISHED] =
        {"of a cause that batchproof could not find.",
         "Replay with --keep, and look these rows up in the old table, the new table and the full refresh."},
    [SEARCH_SKIPPED] = {"of a cause that was not looked for.", "Replay without --no-diagnose to find the cause."},
    [SEARCH_STOPPED] = {"of a cause that was not found before the search reached its limit.",
                        "Replay with a higher --max-statements or --max-bytes to find the cause."},
};

static void point_to_replay(Diagnosis *diagnosis, Finding *finding, Search search)
{
    Lab *lab = diagnosis->lab;
    const Comparison *comparison = diagnosis->model->comparison;
    Strings changed = {0};
    for (size_t i = 0; i < comparison->columns.count; i++) {
        if (comparison->columns.items[i].changed_rows) {
            LIST_PUSH(lab->arena, &changed, comparison->columns.items[i].name);
        }
    }
    if (changed.count) {
        finding_fact(diagnosis, finding, "changed_columns", datum_texts(changed));
    }
    finding->message = lab_text(
        lab, "%s for %s.", search == SEARCH_SKIPPED ? "No cause was looked for" : "The two tables alone show no cause",
        text_count(lab->arena, finding->rows, "row"));
    finding->fix.text =
        lab_text(lab, "Run `batchproof replay` on the two models: it plays their runs again.%s%s",
                 diagnosis->ledger.plan->key.count ? "" : " With --key, compare shows which columns changed.",
                 (diagnosis->evidence & EVIDENCE_LOAD_COLUMN) || diagnosis->ledger.plan->options.timeless
                     ? ""
                     : " With --loaded-at, it finds rows that arrived late.");
}

void cause_unexplained(Diagnosis *diagnosis, Search search)
{
    int64_t rows = diagnosis->ledger.open;
    if (rows <= 0) {
        return;
    }
    bool has_samples = search == SEARCH_FINISHED && diagnosis->search;
    Finding *finding = has_samples ? finding_claim(diagnosis, NULL, "unexplained", "bp_open") : NULL;
    if (!finding) { /* the count must stand even where the ledger cannot be read */
        Findings *findings = &diagnosis->model->findings;
        Side side = diagnosis->severity == SEVERITY_ERROR ? SIDE_UNKNOWN : SIDE_BOTH;
        LIST_PUSH(diagnosis->lab->arena, findings,
                  (Finding){.code = "unexplained", .severity = diagnosis->severity, .side = side, .rows = rows});
        finding = &findings->items[findings->count - 1];
    }
    if (!diagnosis->search) {
        point_to_replay(diagnosis, finding, search);
        return;
    }
    finding_because(diagnosis, finding, "%s", WORDS[search].reason);
    finding_fix(diagnosis, finding, "%s", WORDS[search].fix);
}
