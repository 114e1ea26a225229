#include "adapters/prelude.h"

#include "sql/statement.h"

bool prelude_run(Db *host, const char *statement, Result *result, Error *err)
{
    Arena arena = {0};
    Statements parts = sql_statements(&arena, &host->dialect->lexicon, statement);
    StatementKind kind = parts.count ? parts.items[0].kind : STATEMENT_OTHER;
    const char *prelude = host->prelude ? host->prelude : "";
    bool ok = kind != STATEMENT_TEMPORARY || text_equal(parts.items[0].object, "function");
    if (!ok) {
        error_set(err, ERROR_INPUT, "a temporary %s needs a session, and this connection has none",
                  parts.items[0].object);
        error_hint(
            err,
            "Give the profile a `location`, and connect through ODBC by naming its driver in BATCHPROOF_ODBC_DRIVER.");
    }
    ok = ok && host->driver->run(host, arena_printf(&arena, "%s%s", prelude, statement), result, err);
    if (ok && (kind == STATEMENT_SETTING || kind == STATEMENT_TEMPORARY)) {
        host->prelude = arena_printf(host->arena, "%s%s" SCRIPT_BREAK, prelude, statement);
    }
    arena_release(&arena);
    return ok;
}
