/* Makes a model's contract hold inside a batch, where dbt translates no type alias. */
#ifndef CONVERT_CONTRACT_H
#define CONVERT_CONTRACT_H

#include "dbt/project.h"

/* Spells each data_type that the warehouse would refuse as its adapter translates it. `yaml` is the text of
 * model->properties_path with LF line ends; *out is `yaml` itself where nothing needs to change. Fails where such a
 * type is not written out in the model's own entry, as behind an anchor or Jinja. */
MUST_CHECK bool edit_contract_types(Arena *arena, const Warehouse *warehouse, const Node *model, const char *yaml,
                                    const char **out, Strings *notes, Error *err);

#endif
