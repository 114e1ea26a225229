#include "checks/diagnose/causes/list.h"

/* Rows that are alike but for the columns left out of the ledger's identity. */
static const char *alike_otherwise(Diagnosis *diagnosis)
{
    const Ledger *ledger = &diagnosis->ledger;
    if (!ledger->open || diagnosis->volatile_columns.count || ledger->identity.count == ledger->plan->shared.count) {
        return "0";
    }
    return amount_alike(diagnosis);
}

static const char *type_or_absent(const char *type)
{
    return type ? type : "absent";
}

void cause_schema(Diagnosis *diagnosis)
{
    Lab *lab = diagnosis->lab;
    const Comparison *comparison = diagnosis->model->comparison;
    const ComparePlan *versions = diagnosis->search ? diagnosis->search->plan : diagnosis->ledger.plan;
    Finding *finding = finding_claim(diagnosis, NULL, "schema", alike_otherwise(diagnosis));
    Findings *findings = &diagnosis->model->findings;
    if (!finding && (!comparison->schemas_differ || diagnosis->severity != SEVERITY_ERROR)) {
        return;
    }
    if (!finding) {
        LIST_PUSH(lab->arena, findings, (Finding){.code = "schema", .severity = SEVERITY_ERROR});
        finding = &findings->items[findings->count - 1];
    }
    finding->side = diagnosis->search ? finding->side : SIDE_BOTH;
    EvidenceTable *table =
        finding_table(diagnosis, finding, "columns", "Columns that differ", "column legacy microbatch");
    Strings differences = {0};
    Strings phrases = {0};
    for (size_t i = 0; i < comparison->columns.count; i++) {
        const ColumnReport *column = &comparison->columns.items[i];
        if (i < versions->shared.count && !versions->shared.items[i].retyped) {
            continue;
        }
        table_add(diagnosis, table, datum_text(column->name));
        table_add(diagnosis, table, datum_text(column->legacy_type));
        table_add(diagnosis, table, datum_text(column->microbatch_type));
        const char *types = lab_text(lab, "%s is %s in the old table and %s in the new one", column->name,
                                     type_or_absent(column->legacy_type), type_or_absent(column->microbatch_type));
        LIST_PUSH(lab->arena, &differences, types);
        LIST_PUSH(lab->arena, &phrases,
                  column->legacy_type && column->microbatch_type
                      ? types
                      : lab_text(lab, "%s is only in the %s table", column->name, column->legacy_type ? "old" : "new"));
    }
    finding->subject = strings_join(lab->arena, differences, "; "); /* so that a baseline covers no further one */
    finding->message = lab_text(lab, "The columns differ: %s.%s", strings_join(lab->arena, phrases, "; "),
                                finding->rows ? " These rows are alike in all the columns that kept their type." : "");
    finding->fix.text = "Select the same columns, with the same types, in both versions. If the change is meant, "
                        "leave the column out of the comparison with --ignore-column.";
}
