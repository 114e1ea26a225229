/* A model's enforced contract, as dbt's parser leaves it. */
#ifndef DBT_CONTRACT_H
#define DBT_CONTRACT_H

#include "dbt/project.h"

/* NULL where it has none that is enforced. A version has the model's columns that it includes, and its own. */
const Contract *contract_read(Arena *arena, const Node *model);
/* What the adapter's translate_type makes of a data_type, in the same letter case. */
NEVER_NULL const char *contract_translate(Arena *arena, const Warehouse *warehouse, const char *type);
/* Whether the data_type is an alias that only dbt knows. Inside a batch dbt replaces `model` by one whose types it has
 * not translated (MicrobatchBuilder.build_jinja_context_for_batch), so the warehouse gets the alias and refuses it. */
bool contract_type_fails_in_batch(Arena *arena, const Warehouse *warehouse, const char *type);

#endif
