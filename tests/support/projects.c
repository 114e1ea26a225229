#include "tests/support/projects.h"

#include <stdlib.h>
#include <unistd.h>

void enter_test_directory(void)
{
    const char *variables[] = {"DBT_PROJECT_DIR", "DBT_PROFILES_DIR", "DBT_PROFILE",
                               "DBT_TARGET",      "BATCHPROOF_DB",    "BATCHPROOF_ODBC_DRIVER"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        unsetenv(variables[i]);
    }
    setenv("HOME", arena_printf(test_arena(), "%s/home", test_directory()), 1);
    cr_assert_eq(chdir(test_directory()), 0);
}

void write_project(const char *settings)
{
    test_write("dbt_project.yml", arena_printf(test_arena(), "name: shop\nprofile: shop\n%s", settings));
}

const Project *load_project(ProjectOptions options)
{
    const Project *project = NULL;
    Error err;
    assert_ok(project_load(test_arena(), &options, &project, &err));
    return project;
}

const char *error_and_hint(const Error *err)
{
    return err ? arena_printf(test_arena(), "%s\n%s", error_text(test_arena(), err), err->hint) : "";
}

const char *load_refusal(ProjectOptions options)
{
    const Project *project = NULL;
    Error err;
    cr_assert_not(project_load(test_arena(), &options, &project, &err));
    return error_and_hint(&err);
}

const Node *node_of(const Project *project, const char *id)
{
    const Node *node = project_node(project, id);
    cr_assert_not_null(node, "%s", id);
    return node;
}

const Node *model_of(const Project *project, const char *name)
{
    const Node *model = NULL;
    Error err;
    assert_ok(project_find_model(project, name, &model, &err));
    cr_assert_null(model->problem, "%s", error_and_hint(model->problem));
    return model;
}

const char *relation_of(const Project *project, const Node *node)
{
    return sql_relation((Sql){test_arena(), project->target.dialect}, &node->relation);
}

const char *labels_of(Nodes nodes)
{
    Strings labels = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        LIST_PUSH(test_arena(), &labels, node_label(test_arena(), nodes.items[i]));
    }
    return strings_join(test_arena(), labels, " ");
}
