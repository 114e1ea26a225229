#include "cli/change_set.h"

#include "base/file.h"
#include "checks/audit/audit.h"
#include "cli/comparison_flags.h"
#include "cli/gate_flags.h"
#include "cli/model_settings.h"
#include "dbt/changes.h"
#include "dbt/changes/source_files.h"
#include "dbt/config.h"
#include "dbt/context/registry.h"
#include "dbt/reach.h"

typedef struct {
    Invocation *invocation;
    Gate gate;
    ChangeSet *set;
    const Node **changed_above; /* by position */
} Search;

static bool is_incremental(const Node *model)
{
    return model && node_is_incremental(model);
}

/* Whether the model reads an incremental model that `other` does not. */
static bool has_own_incremental_parent(const Node *model, const Node *other)
{
    for (size_t i = 0; i < model->parents.count; i++) {
        bool shared = false;
        for (size_t k = 0; k < other->parents.count; k++) {
            shared = shared || text_equal(model->parents.items[i]->id, other->parents.items[k]->id);
        }
        if (!shared && is_incremental(model->parents.items[i])) {
            return true;
        }
    }
    return false;
}

/* A view or table counts where one incremental parent has taken another's place, as by a new latest_version. That is
 * how a migration that was built side by side goes live. */
static bool is_of_concern(const Node *before, const Node *model)
{
    return is_incremental(model) || is_incremental(before) || (model->problem && audit_applies(model)) ||
           (before && !text_equal(config_text(model, "materialized"), "ephemeral") &&
            has_own_incremental_parent(model, before) && has_own_incremental_parent(before, model));
}

static bool read_settings(const Search *search, Task *task, Error *err)
{
    Arena *arena = search->invocation->arena;
    CompareOptions comparison;
    return model_settings_apply(arena, search->set->workspace.project, task->after, &search->invocation->arguments,
                                &task->arguments, err) &&
           gate_read_allowances(arena, &task->arguments, &task->gate, err) &&
           comparison_flags_read(arena, &task->arguments, &comparison, err);
}

/* A mistake in a model's settings fails even where nothing else has changed: that is the change which brings it. */
static void consider(const Search *search, const Node *model)
{
    Arena *arena = search->invocation->arena;
    ChangeSet *set = search->set;
    const Project *project = set->workspace.project;
    const Node *before = changes_predecessor(set->state, model);
    const Node *above = search->changed_above[model->position];
    if (!is_of_concern(before, model)) {
        return;
    }
    set->considered++;
    Task *task = ARENA_NEW(arena, Task);
    *task = (Task){.before = before, .after = model, .gate = search->gate};
    task->report.name = node_versioned_label(arena, model);
    task->report.file = project_path(arena, project, model->path);
    Strings changes = before ? changes_between(arena, set->state, before, project, model) : (Strings){0};
    Error err = {0};
    if (!read_settings(search, task, &err)) {
        model_report_fail(arena, &task->report, &err);
    } else if (before && changes.count == 0 && !above) {
        if (model->problem) {
            strings_addf(arena, &set->notes, "%s is unchanged, but cannot be parsed: %s", model->name,
                         error_text(arena, model->problem));
        }
        return;
    }
    model_settings_inherit(arena, project, model, &task->arguments);
    task->report.unchanged = before && changes.count == 0 && above;
    if (changes.count > 0) {
        strings_addf(arena, &task->report.notes, "Changed: %s.", strings_join(arena, changes, "; "));
    } else if (task->report.unchanged) {
        strings_addf(arena, &task->report.notes, "Unchanged, but downstream of %s, which has changed.",
                     node_label(arena, above));
    }
    LIST_PUSH(arena, &set->tasks, task);
}

static void consider_all(Search *search, Nodes models)
{
    Arena *arena = search->invocation->arena;
    const ChangeSet *set = search->set;
    Nodes incremental = {0};
    for (size_t i = 0; i < models.count; i++) {
        if (is_incremental(models.items[i])) {
            LIST_PUSH(arena, &incremental, models.items[i]);
        }
    }
    search->changed_above = reach_changes(arena, set->state, set->workspace.project, incremental);
    for (size_t i = 0; i < models.count; i++) {
        consider(search, models.items[i]);
    }
}

/* A model that is renamed with its table looks like one removed and one new, and nothing compares the two. */
static void note_removed_models(const Search *search)
{
    Arena *arena = search->invocation->arena;
    Strings removed = {0};
    for (size_t i = 0; i < search->set->state->nodes.count; i++) {
        const Node *node = search->set->state->nodes.items[i];
        if (node->enabled && is_incremental(node) && !changes_predecessor(search->set->workspace.project, node)) {
            LIST_PUSH(arena, &removed, node->name);
        }
    }
    if (removed.count > 0) {
        strings_addf(arena, &search->set->notes, "Removed, renamed or disabled since --state, and so not compared: %s.",
                     strings_join(arena, removed, ", "));
    }
}

static bool refuse_same_state(const Search *search, Error *err)
{
    Arena *arena = search->invocation->arena;
    const Project *project = search->set->workspace.project;
    if (!project->options.manifest && !search->set->state->options.manifest &&
        text_equal(file_absolute(arena, search->set->state->directory), file_absolute(arena, project->directory))) {
        error_set(err, ERROR_INPUT, "--state is the project itself, so nothing can differ");
        return error_hint(err, "Give it the old version: `git worktree add ../base main`, then --state ../base.");
    }
    return true;
}

static void note_unseen_vars(const Search *search)
{
    const Project *project = search->set->workspace.project;
    const Package *root = macros_package(project->macros, project->name);
    if ((project->options.manifest || search->set->state->options.manifest) && root &&
        json_object_size(root->vars) > 0) {
        LIST_PUSH(
            search->invocation->arena, &search->set->notes,
            "A manifest holds no vars, so a changed var is not noticed. To check those too, compare two checkouts.");
    }
}

static void note_borrowed_packages(const Search *search)
{
    if (project_borrows_other_packages(search->set->state, search->set->workspace.project)) {
        LIST_PUSH(search->invocation->arena, &search->set->notes,
                  "--state lists other packages or versions, but has none installed. It was read with the current "
                  "ones, so a change in them is not noticed. Run `dbt deps` there.");
    }
}

static void note_changed_source_files(const Search *search)
{
    Arena *arena = search->invocation->arena;
    const Project *project = search->set->workspace.project;
    for (size_t i = 0; i < project->nodes.count; i++) {
        const Node *node = project->nodes.items[i];
        Strings paths =
            node->relation.location ? source_files_changed(arena, search->set->state, project, node) : (Strings){0};
        if (paths.count) {
            strings_addf(arena, &search->set->notes,
                         "The source %s reads %s, which has changed since --state. Both sides read the current data, "
                         "so that change is not checked.",
                         node_label(arena, node), strings_join(arena, paths, ", "));
        }
    }
}

/* A pass of the selection says nothing of the models below it. */
static void note_unselected_children(const Search *search, Nodes selected)
{
    Arena *arena = search->invocation->arena;
    const Project *project = search->set->workspace.project;
    bool *checked = ARENA_ARRAY(arena, bool, project->nodes.count);
    bool *below = ARENA_ARRAY(arena, bool, project->nodes.count);
    for (size_t i = 0; i < selected.count; i++) {
        checked[selected.items[i]->position] = true;
    }
    for (size_t i = 0; i < search->set->tasks.count; i++) {
        below[search->set->tasks.items[i]->after->position] = true;
    }
    Nodes all = reach_ancestry(arena, project, project->nodes);
    Strings left_out = {0};
    for (size_t i = 0; i < all.count; i++) {
        const Node *node = all.items[i];
        for (size_t k = 0; k < node->parents.count; k++) {
            below[node->position] |= below[node->parents.items[k]->position];
        }
        if (below[node->position] && !checked[node->position] && node->enabled && is_incremental(node)) {
            LIST_PUSH(arena, &left_out, node->name);
        }
    }
    if (left_out.count) {
        strings_addf(arena, &search->set->notes, "Downstream of these models but not selected, and so not checked: %s.",
                     strings_join(arena, left_out, ", "));
    }
}

static bool find_tasks(Search *search, Need database, Error *err)
{
    Invocation *invocation = search->invocation;
    Arena *arena = invocation->arena;
    const Arguments *arguments = &invocation->arguments;
    ChangeSet *set = search->set;
    WorkspaceNeeds needs = {
        .database = database, .project = NEED_ALWAYS, .takes_unknown_adapter = database != NEED_ALWAYS};
    Nodes models = {0};
    *set = (ChangeSet){0};
    if (!workspace_open(invocation, &needs, &set->workspace, err) ||
        !project_load_state(arena, set->workspace.project, option_text(arguments, OPTION_STATE), &set->state, err) ||
        !refuse_same_state(search, err) ||
        !project_select(arena, set->workspace.project, set->state, arguments->values[OPTION_SELECT],
                        arguments->values[OPTION_EXCLUDE], &models, err)) {
        return false;
    }
    set->deferred = option_given(arguments, OPTION_DEFER) ? set->state : NULL;
    consider_all(search, models);
    note_unselected_children(search, models);
    note_removed_models(search);
    note_unseen_vars(search);
    note_borrowed_packages(search);
    note_changed_source_files(search);
    if (set->state->environment_note) {
        LIST_PUSH(arena, &set->notes, set->state->environment_note);
    }
    return true;
}

/* With a database the project is read again, as it names its tables by the connection. */
bool change_set_find(Invocation *invocation, ChangeSet *out, Error *err)
{
    Search search = {.invocation = invocation, .set = out};
    *out = (ChangeSet){0};
    if (!option_given(&invocation->arguments, OPTION_STATE)) {
        error_set(err, ERROR_INPUT, "%s needs --state, the version to compare with", invocation->command->name);
        return error_hint(err, "Check it out beside this one: `git worktree add ../base main`, then --state ../base.");
    }
    if (!gate_read(invocation->arena, &invocation->arguments, &search.gate, err) ||
        !find_tasks(&search, NEED_IF_GIVEN, err)) {
        *out = (ChangeSet){0};
        return false;
    }
    ChangeSet unconnected = *out;
    if (out->tasks.count && !out->workspace.db && !find_tasks(&search, NEED_ALWAYS, err)) {
        *out = unconnected;
        return false;
    }
    return true;
}

void change_set_fill(Invocation *invocation, const Gate *gate, Nodes models, ChangeSet *set)
{
    consider_all(&(Search){invocation, *gate, .set = set}, models);
}

void change_set_report(Invocation *invocation, const ChangeSet *set)
{
    Arena *arena = invocation->arena;
    Report *report = &invocation->report;
    if (set->state && set->tasks.count == 0) {
        strings_addf(arena, &report->notes, "No incremental model has changed: %s compared with --state %s.",
                     text_count(arena, (int64_t)set->considered, "model"),
                     option_text(&invocation->arguments, OPTION_STATE));
    }
    for (size_t i = 0; i < set->notes.count; i++) {
        LIST_PUSH(arena, &report->notes, set->notes.items[i]);
    }
    for (size_t i = 0; i < set->tasks.count; i++) {
        LIST_PUSH(arena, &report->models, set->tasks.items[i]->report);
    }
}
