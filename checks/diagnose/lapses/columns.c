/* The table's columns are no longer those of the model's query. */
#include "checks/compare/sql.h"
#include "checks/diagnose/lapses/list.h"

static Strings lone_columns(Arena *arena, const ComparePlan *plan, Columns own, Columns others)
{
    Strings names = {0};
    for (size_t i = 0; i < own.count; i++) {
        if (!compare_partner(&own.items[i], own, others) && !compare_ignores(plan, &own.items[i], own)) {
            LIST_PUSH(arena, &names, own.items[i].name);
        }
    }
    return names;
}

static void add(Diagnosis *diagnosis, Severity severity, const char *subject, const char *message, const char *fix)
{
    LIST_PUSH(
        diagnosis->lab->arena, &diagnosis->model->findings,
        (Finding){.code = "schema", .subject = subject, .severity = severity, .message = message, .fix.text = fix});
}

void lapse_schema(Diagnosis *diagnosis)
{
    Lab *lab = diagnosis->lab;
    const ComparePlan *plan = diagnosis->lapses->plan;
    Strings lacking = lone_columns(lab->arena, plan, plan->microbatch_columns, plan->legacy_columns);
    Strings dropped = lone_columns(lab->arena, plan, plan->legacy_columns, plan->microbatch_columns);
    Strings retyped = {0};
    for (size_t i = 0; i < plan->shared.count; i++) {
        const SharedColumn *column = &plan->shared.items[i];
        if (column->retyped && (column->legacy.kind != KIND_TEXT || column->microbatch.kind != KIND_TEXT)) {
            strings_addf(lab->arena, &retyped, "%s is %s in the table and %s in the query", column->legacy.name,
                         column->legacy.type, column->microbatch.type);
        }
    }
    if (lacking.count) {
        const char *names = strings_join(lab->arena, lacking, ", ");
        add(diagnosis, SEVERITY_ERROR, names, lab_text(lab, "The model selects %s, which its table lacks.", names),
            "An ordinary run adds a column only where on_schema_change says so, and fills it only in the rows that it "
            "writes.");
    }
    if (diagnosis->lapses->run_fails) {
        add(diagnosis, SEVERITY_ERROR, "run_fails",
            lab_text(lab, "dbt's next run fails, since %s.", diagnosis->lapses->run_fails),
            "Select the same columns, or set on_schema_change to 'sync_all_columns'. The repair plan has a full "
            "refresh "
            "where that loses no row.");
    } else if (dropped.count) {
        const char *names = strings_join(lab->arena, dropped, ", ");
        add(diagnosis, SEVERITY_WARNING, names,
            lab_text(lab, "The table has %s, which the model no longer selects. That was not compared.", names), NULL);
    }
    if (retyped.count) {
        const char *types = strings_join(lab->arena, retyped, "; ");
        add(diagnosis, SEVERITY_WARNING, types, lab_text(lab, "Types differ: %s. The values were compared.", types),
            NULL);
    }
}
