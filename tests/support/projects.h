/* What the tests of project loading share. Each works in its own directory, with no profile but its own. */
#ifndef TESTS_SUPPORT_PROJECTS_H
#define TESTS_SUPPORT_PROJECTS_H

#include "dbt/project.h"
#include "tests/support/support.h"

/* A fixture for TestSuite. */
void enter_test_directory(void);
/* dbt_project.yml of a project named shop, with these further lines. */
void write_project(const char *settings);
const Project *load_project(ProjectOptions options);
/* The text and hint of the error that loading must end in. */
const char *load_refusal(ProjectOptions options);
/* By unique_id. */
const Node *node_of(const Project *project, const char *id);
/* An enabled model without a problem. */
const Node *model_of(const Project *project, const char *name);
/* As SQL. */
const char *relation_of(const Project *project, const Node *node);
/* The labels, parted by spaces. */
const char *labels_of(Nodes nodes);
/* The text and hint, or "". */
const char *error_and_hint(const Error *err);

#define expect_json(actual, expected) \
    cr_expect(json_equal(actual, test_json(expected)), "%s is not %s", #actual, expected)

#endif
