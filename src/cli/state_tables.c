#include "cli/state_tables.h"

#include "base/json.h"
#include "dbt/changes/counterpart.h"
#include "dbt/config.h"

/* The state's models that the project no longer has. */
static Nodes removed_models(Arena *arena, const Project *project, const Project *state)
{
    Nodes removed = {0};
    for (size_t i = 0; i < state->nodes.count; i++) {
        const Node *node = state->nodes.items[i];
        if (node->kind == NODE_MODEL && node->enabled && !node->foreign && !counterpart_by_id(project, node)) {
            LIST_PUSH(arena, &removed, node);
        }
    }
    return removed;
}

/* A renamed model that keeps its table's name is known by that alone, since a manifest has other schemas. */
static const Node *former_builder(Nodes removed, const Node *model)
{
    const Node *found = NULL;
    for (size_t i = 0; i < removed.count; i++) {
        if (text_equal_folded(removed.items[i]->relation.identifier.text, model->relation.identifier.text)) {
            if (found) {
                return NULL;
            }
            found = removed.items[i];
        }
    }
    return found;
}

static void leave_new(Arena *arena, Nodes removed, const Node *model, ModelReport *report)
{
    report->verdict = VERDICT_NOT_CHECKED;
    model_report_scope(arena, report, "new_model", "new since --state, so it has no table to be compared with");
    Strings tables = {0};
    for (size_t i = 0; i < removed.count; i++) {
        if (!text_equal(config_text(removed.items[i], "materialized"), "ephemeral")) {
            LIST_PUSH(arena, &tables, relation_label(arena, &removed.items[i]->relation));
        }
    }
    if (tables.count) {
        strings_addf(arena, &report->notes,
                     "No model builds %s any more. If this one took its place, run `batchproof compare %s %s`.",
                     strings_join(arena, tables, " or "),
                     tables.count == 1 ? text_shell_word(arena, tables.items[0]) : "TABLE",
                     text_shell_word(arena, relation_label(arena, &model->relation)));
    }
}

static void leave_unbuilt(Arena *arena, const Node *model, ModelReport *report)
{
    Finding warning = {.code = "not_built", .severity = SEVERITY_WARNING, .file = report->file};
    warning.message = arena_printf(arena, "This target has no table %s, so the model was not compared.",
                                   relation_label(arena, &model->relation));
    warning.fix.text = "Build the model, pick another --target, or leave it out with --exclude.";
    strings_addf(arena, &warning.fix.commands, "dbt run --select %s", text_shell_word(arena, report->name));
    LIST_PUSH(arena, &report->findings, warning);
    report->verdict = VERDICT_NOT_CHECKED;
}

static bool refuse_one_table(Arena *arena, const Project *state, const TablePair *pair, Error *err)
{
    error_set(err, ERROR_INPUT, "--state and this target both give it the table %s, so there is nothing to compare",
              relation_label(arena, &pair->microbatch.relation));
    if (!state->options.manifest) {
        return error_hint(err, "A checkout is read with this target's schemas. Give --state production's manifest.json "
                               "itself, which `dbt parse --target prod` writes to target/.");
    }
    return error_hint(err, "Give --state the manifest.json of production, and --target another target. One connection "
                           "must reach both tables.");
}

/* Where a connection has one database, a manifest's tables are looked up in that. */
static void note_other_database(Arena *arena, const Db *db, const Node *before, ModelReport *report)
{
    const char *named = json_text(before->properties, "database");
    if (named && db_database(db) && !text_equal_folded(named, before->relation.database.text)) {
        model_report_scope(arena, report, "other_database",
                           "--state names the database %s, but its table was read in %s", named, db_database(db));
    }
}

static bool is_parsed(const Node *model, Error *err)
{
    if (model->problem) {
        *err = *model->problem;
    }
    return !model->problem;
}

static bool find_state_table(Arena *arena, Db *db, const Project *state, TablePair *pair, Error *err)
{
    const Node *before = pair->legacy.model;
    if (!is_parsed(before, err)) {
        return error_wrap(err, "in --state");
    }
    if (!db_find(db, arena, &before->relation, &pair->legacy.relation, err)) {
        return false;
    }
    if (!pair->legacy.relation.identifier.text) {
        error_set(err, ERROR_INPUT, "--state gives it the table %s, which is not in %s",
                  relation_label(arena, &before->relation), db_label(db));
        return error_hint(err,
                          "Check that --state is production's manifest.json, and that this connection and your role "
                          "can read that table.");
    }
    return !table_pair_is_one_table(arena, db, pair) || refuse_one_table(arena, state, pair, err);
}

bool state_tables_find(Arena *arena, const Workspace *workspace, const Project *state, const Node *model,
                       TablePair *pair, ModelReport *report, Error *err)
{
    if (!is_parsed(model, err)) {
        return false;
    }
    const Node *before = changes_predecessor(state, model);
    Nodes removed = before ? (Nodes){0} : removed_models(arena, workspace->project, state);
    before = before ? before : former_builder(removed, model);
    if (!before) {
        leave_new(arena, removed, model, report);
        return true;
    }
    if (text_equal(config_text(before, "materialized"), "ephemeral")) {
        report->verdict = VERDICT_NOT_CHECKED;
        model_report_scope(arena, report, "new_model", "ephemeral in --state, so it has no table to be compared with");
        return true;
    }
    pair->legacy.model = before;
    pair->microbatch.model = model;
    if (!db_find(workspace->db, arena, &model->relation, &pair->microbatch.relation, err)) {
        return false;
    }
    if (!pair->microbatch.relation.identifier.text) {
        leave_unbuilt(arena, model, report);
        return true;
    }
    if (!find_state_table(arena, workspace->db, state, pair, err)) {
        return false;
    }
    strings_addf(arena, &report->notes, "The old table is %s, from --state. The new one is %s.",
                 relation_label(arena, &before->relation), relation_label(arena, &model->relation));
    note_other_database(arena, workspace->db, before, report);
    return true;
}
