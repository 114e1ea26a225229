/* Columns such as now(), invocation_id and random(), which no two runs agree on. */
#include "checks/causes/list.h"

static Built refreshed_with(Lab *lab, int64_t clock_lead)
{
    Variant variant = variant_of(&lab->replay->legacy);
    Built built = {.sql = ""};
    variant.clock_lead = clock_lead;
    if (!lab->failed) {
        lab_check(lab, build_full_refresh(lab->replay, &variant, &built, &lab->err));
    }
    return built;
}

/* A second full refresh costs as much as the first, so it needs a sign: SQL that holds the clock, or a legacy table
 * that shares little with its own full refresh. */
static bool may_have_any(Lab *lab, const Comparison *comparison)
{
    Variant now = variant_of(&lab->replay->legacy);
    Variant later = now;
    later.clock_lead = DAY + SECOND;
    if (comparison->legacy_stray.extra * 2 > comparison->legacy_rows || now.config.microbatch) {
        return comparison->legacy_stray.extra > 0;
    }
    Player first = lab_player(lab, &now, replay_last_run(lab->replay));
    Player second = lab_player(lab, &later, first.now);
    second.invocation_id = "another";
    return !text_equal(lab_model_query(lab, first, NULL), lab_model_query(lab, second, NULL));
}

Strings volatile_columns_find(Lab *lab, const ComparePlan *plan, const Comparison *comparison)
{
    Strings names = {0};
    if (!may_have_any(lab, comparison)) {
        return names;
    }
    /* A day shows current_date as well, unless the clock also chooses the rows. */
    const int64_t leads[] = {DAY + SECOND, SECOND};
    Built again = {0};
    bool same_rows = false;
    for (size_t i = 0; !same_rows && i < COUNT_OF(leads); i++) {
        again = refreshed_with(lab, leads[i]);
        same_rows =
            lab_integer(lab, lab_text(lab, "select count(*) from %s", again.sql)) == comparison->full_refresh_rows;
    }
    for (size_t i = 0; same_rows && i < plan->shared.count; i++) {
        const SharedColumn *column = &plan->shared.items[i];
        const char *value = compare_value(lab->sql, column, SIDE_LEGACY).sql;
        const char *query = lab_text(lab, "select count(*) from (select %s from %s %s select %s from %s) as t", value,
                                     again.sql, lab->sql.dialect->except, value, lab->tables->full_refresh.sql);
        if (column->tolerance <= 0 && lab_integer(lab, query)) {
            LIST_PUSH(lab->arena, &names, column->legacy.name);
        }
    }
    return lab->failed ? (Strings){0} : names;
}

static void add_warning(Diagnosis *diagnosis, const char *column)
{
    Lab *lab = diagnosis->lab;
    Finding finding = {.code = "volatile_column", .subject = column, .severity = SEVERITY_WARNING, .side = SIDE_BOTH};
    finding.message =
        lab_text(lab, "The column %s differs on every run: two builds from the same rows disagree on it.", column);
    finding.fix.text = lab_text(lab, "Leave it out with --ignore-column %s.", column);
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
        ledger_claim(&diagnosis->ledger, amount_alike(diagnosis));
        return;
    }
    for (size_t i = 0; i < columns.count; i++) {
        add_warning(diagnosis, columns.items[i]);
    }
    Finding *finding = diagnosis->ledger.open ? finding_claim(diagnosis, NULL, "logic", amount_alike(diagnosis)) : NULL;
    if (finding) {
        finding->subject = "volatile";
        finding->side = SIDE_BOTH;
        finding_because(diagnosis, finding, "%s takes new values on every run, whichever version builds it.",
                        strings_join(lab->arena, columns, " and "));
        finding_fact(diagnosis, finding, "columns", datum_texts(columns));
        finding_fix(diagnosis, finding, "Compare without it: --ignore-column %s.",
                    strings_join(lab->arena, columns, " --ignore-column "));
    }
}
