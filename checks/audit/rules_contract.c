/* What dbt refuses in a contract once the model runs in batches. */
#include "checks/audit/rules.h"
#include "dbt/contract.h"

void rule_contract_type(Check *check)
{
    const Study *study = check->study;
    const Warehouse *warehouse = study->request->warehouse;
    const Node *model = study->model;
    const Contract *contract = study->config.contract;
    Strings columns = {0};
    Strings mends = {0};
    for (size_t i = 0; contract && i < contract->columns.count; i++) {
        const ContractColumn *column = &contract->columns.items[i];
        if (!contract_type_fails_in_batch(study->arena, warehouse, column->type)) {
            continue;
        }
        const char *mend = arena_printf(study->arena, "%s for %s",
                                        contract_translate(study->arena, warehouse, column->type), column->type);
        LIST_PUSH(study->arena, &columns, column->name);
        if (!strings_contain_folded(mends, mend)) {
            LIST_PUSH(study->arena, &mends, mend);
        }
    }
    if (!columns.count) {
        return;
    }
    Place place = model->properties_path
                      ? (Place){project_path(study->arena, study->request->project, model->properties_path),
                                model->properties_line}
                      : study_place_of(study, "contract");
    check_flag(check, place, NULL,
               arena_printf(check->arena, "Write %s in data_type.", strings_join(study->arena, mends, " and ")),
               "The contract gives %s a type that %s lacks. dbt translates such an alias, but not inside a batch, so "
               "every batch fails.",
               strings_join(study->arena, columns, ", "), warehouse->title);
}
