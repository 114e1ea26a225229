/* Shows a moment's SQL, and its errors, as the user wrote it. */
#include "replay/shown_columns.h"
#include "replay/substitute.h"

#include <string.h>

/* The last first, so that input_1 is not found in input_10. */
const char *moment_as_shown(const Moment *moment, const char *sql)
{
    for (size_t i = moment->substitutes.count; i-- > 0;) {
        const Substitute *cut = moment->substitutes.items[i];
        if (cut->placeholder) {
            sql = text_replace(moment->arena, sql, arena_printf(moment->arena, FILTERED_SCHEMA ".%s", cut->placeholder),
                               cut->name);
        }
    }
    return sql;
}

/* A view's SQL stands in the query on one line, so its fault is found by asking for its columns, the innermost first.
 */
static const Vertex *faulty_view(const Moment *moment)
{
    for (size_t i = moment->substitutes.count; !scratch_is_listing(moment->replay->scratch) && i-- > 0;) {
        const Substitute *pasted = moment->substitutes.items[i];
        Columns columns;
        Error own;
        if (!pasted->placeholder && pasted->sql && pasted->vertex->form == FORM_VIEW &&
            !db_columns(moment->session->db, moment->arena, pasted->sql, &columns, &own)) {
            return own.kind == ERROR_SQL ? pasted->vertex : NULL;
        }
    }
    return NULL;
}

bool moment_blame(const Moment *moment, const Rendered *rendered, const char *query, Error *err)
{
    const Vertex *view = err->kind == ERROR_SQL ? faulty_view(moment) : NULL;
    if (view) {
        error_locate(err, vertex_file(moment->arena, view), 0);
        return error_hint(err, "The fault is in the view %s. If dbt builds it, pass --in-place %s to read it as it is.",
                          view->label, text_shell_word(moment->arena, view->node->name));
    }
    if (err->kind == ERROR_SQL && err->position > 0 && err->position <= strlen(query)) {
        const char *line_start = rendered->sql; /* the redirect kept each line's number */
        for (size_t i = 0; i + 1 < err->position; i++) {
            const char *next = query[i] == '\n' ? strchr(line_start, '\n') : NULL;
            line_start = next ? next + 1 : line_start;
        }
        const char *file = NULL;
        int line = 0;
        rendered_origin(rendered, (size_t)(line_start - rendered->sql) + strspn(line_start, " \t"), &file, &line);
        error_locate(err, file, line);
    }
    error_locate(err, vertex_file(moment->arena, moment->model), 0);
    if (err->kind == ERROR_SQL && !shown_columns_explain(moment_sql(moment), rendered->sql, FILTERED_SCHEMA, err)) {
        error_hint(err, "Fix the model's SQL; `batchproof render %s` shows it.",
                   text_shell_word(moment->arena, moment->model->node->name));
    }
    return false;
}
