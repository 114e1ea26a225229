/* What tests share. Criterion gives each test a process of its own, which removes all of this when it ends. A helper
 * that cannot do its job fails the test. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include "base/error.h"
#include "base/text.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <string.h>

#define expect_text(actual, expected) cr_expect_str_eq(actual, expected)
#define expect_holds(text, part) test_expect_holds(text, part, true, __FILE__, __LINE__)
#define expect_lacks(text, part) test_expect_holds(text, part, false, __FILE__, __LINE__)
/* For a call that fills an Error named `err`. */
#define assert_ok(call)                                                                         \
    do {                                                                                        \
        bool succeeded = (call);                                                                \
        cr_assert(succeeded, "%s: %s", #call, succeeded ? "" : error_text(test_arena(), &err)); \
    } while (0)

void test_expect_holds(const char *text, const char *part, bool wanted, const char *file, int line);

Arena *test_arena(void);
/* The test's own empty directory. */
const char *test_directory(void);
/* Writes a file below it, with its folders, and returns the full path. */
const char *test_write(const char *path, const char *text);
/* Reads a file below it, or by an absolute path. */
const char *test_read(const char *path);
json_t *test_json(const char *text);
/* By a dotted path such as "models.0.rows.legacy"; NULL where there is nothing. */
json_t *json_at(const json_t *root, const char *path);

/* These return the URL of the test's own database, which is created at the first call, after running `script` in it. */
const char *test_postgres(const char *script);
const char *test_sqlite(const char *script);
/* A query's result in either, with values parted by | and rows by newlines. */
const char *test_select(const char *url, const char *query);

typedef struct {
    int status; /* 128 + the signal where one ended it */
    const char *out;
    const char *err;
} Outcome;

/* Runs a program in the test's directory. The list ends with NULL. */
Outcome test_spawn(const char *const *arguments);
const char *test_binary(void);
#define batchproof(...) test_spawn((const char *const[]){test_binary(), __VA_ARGS__, NULL})

#endif
