#include "dbt/run_results.h"

#include "base/json.h"

bool run_results_read(Arena *arena, const char *path, RunResults *out, Error *err)
{
    json_t *root = NULL;
    *out = (RunResults){path, NULL};
    if (!json_read(arena, path, &root, err)) {
        return false;
    }
    if (!json_is_array(json_object_get(root, "results"))) {
        error_set(err, ERROR_INPUT, "%s is not a run_results.json: it has no list of results", path);
        return error_hint(err, "Name the file that `dbt run` or `dbt build` writes to its target folder.");
    }
    out->results = json_object_get(root, "results");
    return true;
}

static bool is_of(Arena *arena, const json_t *result, const Lexicon *lexicon, const Node *model)
{
    const char *written = json_text(result, "relation_name");
    Relation table;
    return text_equal(json_text(result, "unique_id"), model->id) &&
           (!written || !relation_parse(arena, lexicon, written, &table) || relation_matches(&table, &model->relation));
}

static Windows failed_batches(Arena *arena, const json_t *result)
{
    const json_t *failed = json_object_get(json_object_get(result, "batch_results"), "failed");
    Windows batches = {0};
    for (size_t i = 0; i < json_array_size(failed); i++) {
        Strings ends = json_strings(arena, json_array_get(failed, i));
        Window batch;
        Error unreadable;
        if (ends.count == 2 && instant_parse(ends.items[0], &batch.start, &unreadable) &&
            instant_parse(ends.items[1], &batch.end, &unreadable)) {
            windows_add(arena, &batches, batch);
        }
    }
    return batches;
}

RunFailure run_results_failure(Arena *arena, const RunResults *results, const Lexicon *lexicon, const Node *model)
{
    for (size_t i = 0; i < json_array_size(results->results); i++) {
        const json_t *result = json_array_get(results->results, i);
        const char *status = json_text(result, "status");
        if (is_of(arena, result, lexicon, model) && !text_equal(status, "success") && !text_equal(status, "no-op")) {
            return (RunFailure){status, failed_batches(arena, result)};
        }
    }
    return (RunFailure){0};
}
