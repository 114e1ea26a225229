#include "convert/contract.h"

#include "convert/template.h"
#include "convert/yaml_text.h"
#include "dbt/contract.h"

#include <string.h>

/* Whether the node is written inside its parent and has no anchor, so that nothing else can refer to it. */
static bool is_own_part(const char *yaml, const yaml_node_t *parent, const yaml_node_t *node)
{
    return parent && node && node->start_mark.index >= parent->start_mark.index &&
           node->end_mark.index <= parent->end_mark.index && yaml[yaml_text_offset(yaml, node->start_mark)] != '&';
}

/* The data_type of a column of `owner`, or NULL. *is_shared is set where an anchor lies on the way. */
static const yaml_node_t *find_type(const char *yaml, yaml_document_t *document, const yaml_node_t *owner,
                                    const char *name, bool *is_shared)
{
    const yaml_node_t *columns = yaml_text_member(document, owner, "columns");
    const yaml_node_t *column = yaml_text_find(document, columns, "name", name);
    const yaml_node_t *type = yaml_text_member(document, column, "data_type");
    *is_shared |= column && !(is_own_part(yaml, owner, columns) && is_own_part(yaml, columns, column) &&
                              is_own_part(yaml, column, type));
    return type;
}

static bool respell(Arena *arena, const Node *model, const ContractColumn *column, const char *spelling,
                    const char **yaml, Error *err)
{
    yaml_document_t *document = yaml_text_load(arena, *yaml);
    const yaml_node_t *entry = yaml_text_entry(document, model);
    const yaml_node_t *version =
        model->version ? yaml_text_find(document, yaml_text_member(document, entry, "versions"), "v", model->version)
                       : NULL;
    bool is_shared = entry && !is_own_part(*yaml, yaml_document_get_root_node(document), entry);
    const yaml_node_t *type = find_type(*yaml, document, version, column->name, &is_shared);
    type = type ? type : find_type(*yaml, document, entry, column->name, &is_shared);
    /* Another version's conversion may have mended a column that they share. */
    if (text_equal_folded(yaml_text_scalar(type), spelling)) {
        return true;
    }
    if (is_shared || !text_equal(yaml_text_scalar(type), column->type) || (model->version && !version)) {
        error_set(err, ERROR_INPUT, "the contract's type %s of %s fails inside a batch, and %s", column->type,
                  column->name, is_shared ? "a YAML anchor shares it" : "it is not written out in the model's entry");
        return error_hint(err, "Write data_type: %s by hand.", spelling);
    }
    size_t end = yaml_text_offset(*yaml, type->end_mark);
    size_t start = yaml_text_offset(*yaml, type->start_mark);
    const char *word = strstr(*yaml + start, column->type);
    if (word && word < *yaml + end) { /* inside any quotes */
        start = (size_t)(word - *yaml);
        end = start + strlen(column->type);
    }
    *yaml = edit_replace(arena, *yaml, start, end, spelling);
    return true;
}

bool edit_contract_types(Arena *arena, const Warehouse *warehouse, const Node *model, const char *yaml,
                         const char **out, Strings *notes, Error *err)
{
    const Contract *contract = contract_read(arena, model);
    Strings changes = {0};
    *out = yaml;
    for (size_t i = 0; contract && i < contract->columns.count; i++) {
        const ContractColumn *column = &contract->columns.items[i];
        if (!contract_type_fails_in_batch(arena, warehouse, column->type)) {
            continue;
        }
        const char *spelling = contract_translate(arena, warehouse, column->type);
        if (!respell(arena, model, column, spelling, out, err)) {
            return false;
        }
        strings_addf(arena, &changes, "%s is now %s", column->name, spelling);
    }
    if (changes.count) {
        strings_addf(arena, notes,
                     "dbt does not translate a contract's data_type inside a batch, so %s. The types stay the same.",
                     strings_join(arena, changes, ", "));
    }
    return true;
}
