/* Columns such as now(), invocation_id and random(), which no two runs agree on. */
#include "checks/compare/sql.h"
#include "checks/compare/tolerance.h"
#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/origin.h"

static Built built_again(Lab *lab, Variant variant, int64_t clock_lead)
{
    Variant later = variant_with_other(lab, variant, (Edit){EDIT_CLOCK_LEAD, .number = clock_lead});
    return lab_unbatched(lab, &later, NULL);
}

static int64_t count_rows(Lab *lab, Built table)
{
    return lab_integer(lab, lab_text(lab, "select count(*) from %s", table.sql));
}

static bool has_new_values(Lab *lab, const char *value, Built again, Built first)
{
    return lab_integer(lab, lab_text(lab, "select count(*) from (select %s from %s %s select %s from %s) as t", value,
                                     again.sql, lab->sql.dialect->except, value, first.sql)) > 0;
}

/* An engine that reads in parallel has another order of rows each time, and that is `row_order`. */
static bool follows_row_order(Lab *lab, const Variant *variant, const char *column)
{
    if (lab_reads_clock(lab, variant)) {
        return false;
    }
    const char *query = lab_model_query(lab, lab_moment(lab, variant, lab->last_run), NULL);
    return !lab_forgive(lab) && origin_of_order_within(lab->sql, query, column).kind;
}

static void add_volatile_of(Lab *lab, const ComparePlan *plan, const Variant *variant, Side shape, Strings *names)
{
    /* A day shows current_date as well, unless the clock also chooses the rows. A window that has moved on may hold as
     * many as before, but of other times. */
    Built first = lab_unbatched(lab, variant, NULL);
    int64_t rows = count_rows(lab, first);
    Built again = built_again(lab, *variant, DAY + SECOND);
    bool same_rows =
        count_rows(lab, again) == rows &&
        (plan->options.timeless || !has_new_values(lab, compare_event(lab->sql, plan, shape), again, first));
    if (!same_rows) {
        again = built_again(lab, *variant, SECOND);
        same_rows = count_rows(lab, again) == rows;
    }
    for (size_t i = 0; same_rows && i < plan->shared.count; i++) {
        const SharedColumn *column = &plan->shared.items[i];
        if (!tolerance_applies(column) && !strings_contain(*names, column->legacy.name) &&
            has_new_values(lab, compare_value(lab->sql, column, shape).sql, again, first) &&
            !follows_row_order(lab, variant, column->legacy.name)) {
            LIST_PUSH(lab->arena, names, column->legacy.name);
        }
    }
}

/* Another build costs as much as a full refresh, so it needs a sign: SQL that holds the clock, or a table that shares
 * little with the full refresh. */
Strings volatile_columns_find(Lab *lab, const ComparePlan *plan, const Comparison *comparison)
{
    Variant legacy = lab->legacy;
    Variant microbatch = lab->microbatch;
    Strings names = {0};
    if (comparison->legacy_stray.extra * 2 > comparison->legacy_rows || lab_reads_clock(lab, &legacy)) {
        add_volatile_of(lab, plan, &legacy, SIDE_LEGACY, &names);
    }
    if (comparison->microbatch_stray.extra && !lab_same_query(lab) &&
        (comparison->microbatch_stray.extra * 2 > comparison->microbatch_rows || lab_reads_clock(lab, &microbatch))) {
        add_volatile_of(lab, plan, &microbatch, SIDE_MICROBATCH, &names);
    }
    return lab->failed ? (Strings){0} : names;
}

static void add_warning(Diagnosis *diagnosis, const char *column)
{
    Lab *lab = diagnosis->lab;
    Finding finding = {.code = "volatile_column", .subject = column, .severity = SEVERITY_WARNING, .side = SIDE_BOTH};
    finding.message =
        lab_text(lab, "The column %s differs on every run: two builds from the same rows disagree on it.", column);
    finding.fix.text = lab_text(lab, "Leave it out with --ignore-column %s.", text_shell_word(lab->arena, column));
    finding_fact(diagnosis, &finding, "column", datum_text(column));
    LIST_PUSH(lab->arena, &diagnosis->model->findings, finding);
}

void cause_volatile(Diagnosis *diagnosis)
{
    Lab *lab = diagnosis->lab;
    Strings columns = diagnosis->volatile_columns;
    if (!columns.count) {
        return;
    }
    if (diagnosis->severity == SEVERITY_WARNING) { /* the warning on the column says it all */
        ledger_claim(&diagnosis->ledger, (Claim){.amount = amount_alike(diagnosis)});
        return;
    }
    Text flags = {.arena = lab->arena};
    for (size_t i = 0; i < columns.count; i++) {
        add_warning(diagnosis, columns.items[i]);
        text_addf(&flags, " --ignore-column %s", text_shell_word(lab->arena, columns.items[i]));
    }
    Finding *finding = diagnosis->ledger.open ? finding_claim(diagnosis, NULL, "logic", amount_alike(diagnosis)) : NULL;
    if (finding) {
        finding->subject = "volatile";
        finding->side = SIDE_BOTH;
        finding_because(diagnosis, finding, "every run gives new values to %s.",
                        strings_join(lab->arena, columns, " and "));
        finding_fact(diagnosis, finding, "columns", datum_texts(columns));
        finding_fix(diagnosis, finding, "Compare without it:%s.", text_string(&flags));
    }
}
