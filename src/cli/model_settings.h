/* `meta.batchproof` in a model's config: flags that the project keeps for that model. */
#ifndef CLI_MODEL_SETTINGS_H
#define CLI_MODEL_SETTINGS_H

#include "cli/options.h"
#include "dbt/project.h"

/* *out is `flags`, and the model's settings wherever the flags are silent. Every setting is checked, overridden or
 * not. An error has the place of the model's properties. */
MUST_CHECK bool model_settings_apply(Arena *arena, const Project *project, const Node *model, const Arguments *flags,
                                     Arguments *out, Error *err);
/* Adds what the models above it say of the same sources and the same job: their load and removal times, and the nearest
 * one's schedule where it has no run times of its own. */
void model_settings_inherit(Arena *arena, const Project *project, const Node *model, Arguments *own);
/* The `meta` that does what these of the flags do, on one line of YAML; NULL where none is given. */
const char *model_settings_as_meta(Arena *arena, const Arguments *flags, const OptionId *options, size_t count);

#endif
