/* For a connection on which each statement is a job of its own. What a hook or a header has declared or set goes before
 * each later statement, as in the one script that dbt sends. */
#ifndef ADAPTERS_PRELUDE_H
#define ADAPTERS_PRELUDE_H

#include "adapters/driver.h"

/* On a line of its own, where no comment reaches it. */
#define SCRIPT_BREAK "\n;\n"

/* As Driver.run. A temporary table is refused, as it would be made anew each time. */
MUST_CHECK bool prelude_run(Db *host, const char *statement, Result *result, Error *err);

#endif
