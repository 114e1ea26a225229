#include "checks/verify/model_query.h"

bool model_query_render(ModelQuery *query, Error *err)
{
    if (!moment_query(&query->moment, &query->sql, &query->rendered, err)) {
        return false;
    }
    query->sql = arena_printf(query->moment.arena, "(%s)", query->sql);
    return true;
}

bool model_query_render_anew(ModelQuery *query, Error *err)
{
    Moment first = query->moment;
    if (!json_is_false(json_object_get(first.model->node->config, "full_refresh"))) {
        query->moment.full_refresh = true;
        bool ok = model_query_render(query, err);
        if (ok || !error_is_refusal(err)) {
            return ok;
        }
    }
    query->moment = first;
    query->moment.this_exists = false;
    return model_query_render(query, err);
}

bool model_query_columns(const ModelQuery *query, Columns *out, Error *err)
{
    const Moment *moment = &query->moment;
    return db_columns(moment->session->db, moment->arena, query->sql, out, err) ||
           moment_blame(moment, &query->rendered, query->sql, err);
}
