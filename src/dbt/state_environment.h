/* Which .env the checkout of --state is read with. */
#ifndef DBT_STATE_ENVIRONMENT_H
#define DBT_STATE_ENVIRONMENT_H

#include "base/json.h"

/* `project` and `checkout` are the folders of the two dbt_project.yml. `here_only` is as for environment_load.
 * *differences is for environment_get, and NULL where the current file holds for both. *note is what to tell the user,
 * or NULL. */
MUST_CHECK bool state_environment_read(Arena *arena, const char *project, const char *checkout, bool here_only,
                                       const json_t **differences, const char **note, Error *err);

#endif
