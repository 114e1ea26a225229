#include "checks/audit/assessment.h"

typedef struct {
    Arena *arena;
    Db *db;
} Catalog;

static bool real_columns(void *context, const Node *node, Columns *out)
{
    const Catalog *catalog = context;
    Relation found = {0};
    Error ignored;
    return db_find(catalog->db, catalog->arena, &node->relation, &found, &ignored) && found.identifier.text &&
           db_columns(catalog->db, catalog->arena, sql_relation(db_sql(catalog->db, catalog->arena), &found), out,
                      &ignored);
}

ModelReader *audit_reader(Arena *arena, const AuditRequest *request)
{
    Catalog *catalog = ARENA_NEW(arena, Catalog);
    *catalog = (Catalog){arena, request->db};
    ReaderOptions options = {.project = request->project,
                             .warehouse = request->warehouse,
                             .now = request->now,
                             .context = catalog,
                             .columns = request->db ? real_columns : NULL};
    return model_reader_new(arena, &options);
}

const ReadRequest *audit_read_request(Arena *arena, const AuditRequest *request)
{
    ReadRequest *read = ARENA_NEW(arena, ReadRequest);
    *read = read_request(audit_reader(arena, request), request->model);
    /* The reading goes by these. The old model's own key and lookback stay, to be held against the new. */
    Strings read_by = strings_split(arena, "event_time begin batch_size", ' ');
    for (size_t i = 0; i < request->chosen.count && !node_is_microbatch(request->model); i++) {
        const Fact *fact = &request->chosen.items[i];
        if (strings_contain(read_by, fact->key)) {
            read->model = node_with_config(arena, read->model, fact->key, json_string(fact->value.text));
        }
    }
    return read;
}

static void note_unsure_owner(Assessment *assessment)
{
    const Study *study = &assessment->study;
    for (size_t i = 0; i < study->event_traces.count; i++) {
        const Trace *trace = &study->event_traces.items[i];
        const ModelInput *input = study_input(study, trace->table);
        if (trace->unsure && input && input->driving) {
            strings_addf(study->arena, &assessment->caveats,
                         "Nothing shows which joined table has %s, and %s is a guess. Put the table's alias before the "
                         "column%s.",
                         trace->column, input->label, assessment->request->db ? "" : ", or give --db");
            return;
        }
    }
}

bool assess_model(Arena *arena, const AuditRequest *request, Assessment *out, Error *err)
{
    *out = (Assessment){.request = request};
    if (!named_columns_parse(arena, request->loaded_at, "loaded-at", &out->loaded_at, err) ||
        !study_model(arena, audit_read_request(arena, request), &out->study, err)) {
        return false;
    }
    if (request->measured) {
        out->measured = *request->measured;
    } else if (!assessment_measure(out, err)) {
        return false;
    }
    note_unsure_owner(out);
    assessment_propose(out);
    if (out->proposal.begin_guess) {
        LIST_PUSH(arena, &out->caveats, out->proposal.begin_guess);
    }
    return true;
}
