/* Hooks, which microbatch runs once a run: a pre_hook with the first batch, and a post_hook with the last. */
#include "checks/audit/rules.h"

#include "sql/statement.h"

enum {
    QUOTED_TOKENS = 7
};

static void add_statements(const Study *study, const char *sql, Statements *all)
{
    Statements statements = sql_statements(study->arena, study->full->scope.lexicon, sql);
    for (size_t i = 0; i < statements.count; i++) {
        LIST_PUSH(study->arena, all, statements.items[i]);
    }
}

/* What the hooks print, and what they send themselves by run_query or statement. *unread is why one cannot be
 * rendered; it may be NULL. */
static Statements hook_statements(const Study *study, Strings hooks, bool incremental, const char **unread)
{
    Statements all = {0};
    for (size_t i = 0; i < hooks.count; i++) {
        Rendered hook;
        Error err;
        if (!render_hook(study->arena, reading_request(study->arena, study->request, incremental), hooks.items[i],
                         &hook, &err)) {
            if (unread) {
                *unread = arena_strdup(study->arena, err.message);
            }
            continue;
        }
        for (size_t k = 0; k < hook.queries.count; k++) {
            add_statements(study, hook.queries.items[k], &all);
        }
        add_statements(study, hook.sql, &all);
    }
    return all;
}

static const char *quote_statement(const Study *study, const Statement *statement)
{
    const Outline *outline = outline_read(study->arena, study->full->scope.lexicon, statement->text);
    bool is_long = outline->tokens.count > QUOTED_TOKENS;
    const char *start = outline_text(study->arena, outline, (Span){0, is_long ? QUOTED_TOKENS : outline->tokens.count});
    return arena_printf(study->arena, "%s%s", start, is_long ? " ..." : "");
}

static bool changes_rows(const Study *study, const Statement *statement)
{
    Tokens tokens = sql_code_tokens(study->arena, study->full->scope.lexicon, statement->text);
    bool is_read = relation_matches(&statement->target, &study->model->relation) || !statement->target.identifier.text;
    for (size_t i = 0; i < study->inputs.count; i++) {
        is_read |= relation_matches(&statement->target, &study->inputs.items[i].item->relation);
    }
    return is_read && token_in(token_at(tokens, 0), "delete update insert merge truncate");
}

static void check_hooks(Check *check, Strings hooks, const char *kind, const char *batch)
{
    const Study *study = check->study;
    const char *unread = NULL;
    Statements statements = hook_statements(study, hooks, true, &unread);
    if (unread) {
        check_flag(check, study_place_of(study, kind), arena_printf(study->arena, "unread %s", kind),
                   "Check that it changes no rows of the model or its inputs.",
                   "A %s cannot be rendered (%s). Microbatch runs it once, with the %s batch of a run.", kind, unread,
                   batch)
            ->severity = SEVERITY_INFO;
    }
    for (size_t i = 0; i < statements.count; i++) {
        if (changes_rows(study, &statements.items[i])) {
            check_flag(check, study_place_of(study, kind), kind,
                       "Move that logic into the SELECT, or drop it if replacing each batch does its job.",
                       "A %s changes rows: `%s`. Microbatch runs it once, with the %s batch of a run.", kind,
                       quote_statement(study, &statements.items[i]), batch);
        }
    }
}

static void check_first_build(Check *check)
{
    const Study *study = check->study;
    Statements first = hook_statements(study, study->config.post_hooks, false, NULL);
    Statements later = hook_statements(study, study->config.post_hooks, true, NULL);
    for (size_t i = 0; first.count > later.count && i < first.count; i++) {
        if (i >= later.count || !text_equal(first.items[i].text, later.items[i].text)) {
            check_flag(
                check, study_place_of(study, "post_hook"), "first build", "Write it so that every run can repeat it.",
                "A post_hook runs `%s` only where is_incremental() is false. Microbatch runs it after the last batch, "
                "when that is true, so a new table does not get it.",
                quote_statement(study, &first.items[i]))
                ->severity = SEVERITY_INFO;
            return;
        }
    }
}

void rule_hook_changes_rows(Check *check)
{
    check_first_build(check);
    check_hooks(check, check->study->config.pre_hooks, "pre_hook", "first");
    check_hooks(check, check->study->config.post_hooks, "post_hook", "last");
}

/* These change how a query runs, and not what it gives. */
static bool only_tunes(const Statement *statement)
{
    return statement->kind == STATEMENT_SETTING &&
           name_has_word(statement->text, "mem memory timeout tag threads warehouse parallel jit shuffle partitions");
}

void rule_session_hook(Check *check)
{
    const Study *study = check->study;
    Statements statements = hook_statements(study, study->config.pre_hooks, true, NULL);
    for (size_t i = 0; i < statements.count; i++) {
        const Statement *statement = &statements.items[i];
        if (statement->kind == STATEMENT_SETTING || statement->kind == STATEMENT_TEMPORARY) {
            const char *quote = quote_statement(study, statement);
            check_flag(
                check, study_place_of(study, "pre_hook"), quote,
                "Move it to sql_header, which runs with each batch, or into the SELECT.",
                "The pre_hook `%s` holds for one session. Microbatch runs it with the first batch alone, and the "
                "other batches have sessions of their own.",
                quote)
                ->severity = only_tunes(statement) ? SEVERITY_INFO : SEVERITY_WARNING;
        }
    }
}
