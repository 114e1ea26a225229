#include "replay/guard.h"

#include "replay/session.h"
#include "sql/redirect.h"
#include "sql/statement.h"

#include <string.h>

#define READ_ONLY_VIOLATION "25006"

/* Its opening words: enough to know it by, and without the literals that change from run to run. */
static const char *summary(Sql sql, const char *statement)
{
    enum {
        MOST_TOKENS = 14
    };
    Tokens tokens = sql_code_tokens(sql.arena, &sql.dialect->lexicon, statement);
    size_t count = 1;
    while (count < tokens.count && count < MOST_TOKENS && tokens.items[count].kind != TOKEN_STRING &&
           tokens.items[count].kind != TOKEN_NUMBER) {
        count++;
    }
    Token last = tokens.items[count - 1];
    const char *opening = arena_strndup(sql.arena, statement, (size_t)(last.start - statement) + last.length);
    return arena_printf(sql.arena, "%s%s", sql_one_line(sql.arena, &sql.dialect->lexicon, opening),
                        count < tokens.count ? " ..." : "");
}

/* Whether a statement that is not run may be meant to change the model's own rows, as in a DO block. */
static bool may_change_this(Sql sql, const Statement *statement, const char *folded_text, const char *folded_name)
{
    Tokens tokens = sql_code_tokens(sql.arena, &sql.dialect->lexicon, statement->text);
    const Relation *target = &statement->target;
    if (target->identifier.text) {
        return statement->kind == STATEMENT_CHANGE && text_equal_folded(target->identifier.text, folded_name);
    }
    return !token_in(token_at(tokens, 0), "grant revoke comment create alter drop") && strstr(folded_text, folded_name);
}

static void note_once(Version *version, Strings *list, const char *text)
{
    if (!strings_contain(*list, text)) {
        LIST_PUSH(&version->arena, list, arena_strdup(&version->arena, text));
    }
}

static bool skip(Player *player, const Statement *statement)
{
    Version *version = player->variant->version;
    Sql sql = db_sql(version->db, player->arena);
    const char *name = text_lower(sql.arena, version->node->relation.identifier.text);
    const char *text = text_lower(sql.arena, sql_one_line(sql.arena, &sql.dialect->lexicon, statement->text));
    note_once(version, &version->skipped_writes, summary(sql, statement->text));
    if (may_change_this(sql, statement, text, name)) {
        note_once(version, &version->skipped_on_this, text_replace(sql.arena, text, name, "this"));
    }
    return true;
}

/* The index of the temporary object that the statement acts on, or their count. */
static size_t find_temporary(const Player *player, const Relation *target)
{
    size_t i = 0;
    while (i < player->temporaries.count &&
           (target->schema.text || !relation_matches(target, &player->temporaries.items[i]) ||
            target->identifier.quoted != player->temporaries.items[i].identifier.quoted)) {
        i++;
    }
    return i;
}

/* Judged on the SQL that would run, so that a name which the redirect missed is never written to. */
static bool writes_scratch_copy(const Player *player, Sql sql, const char *prepared)
{
    Statements statements = sql_statements(sql.arena, &sql.dialect->lexicon, prepared);
    return statements.count == 1 && statements.items[0].target.identifier.text &&
           text_equal(sql_relation(sql, &statements.items[0].target), player->this_sql);
}

/* After `use`, a temporary object stays in the old schema, and its bare name may find a user's table. */
static bool leaves_temporaries_behind(const Player *player, Sql sql, const Statement *statement)
{
    Tokens tokens = sql_code_tokens(sql.arena, &sql.dialect->lexicon, statement->text);
    return player->temporaries.count && token_is(token_at(tokens, 0), "use");
}

/* A write to the scratch can still reach further through a function, and is then undone. */
static bool run_write(Player *player, const Statement *statement, const char *prepared, bool *skipped, Error *err)
{
    Scratch *scratch = player->replay->scratch;
    Db *db = player->variant->version->db;
    *skipped = false;
    return scratch_execute(scratch, db, prepared, skipped, err) && (!*skipped || skip(player, statement));
}

static bool create_temporary(Player *player, const Statement *statement, const char *prepared, bool known, Error *err)
{
    Sql sql = db_sql(player->variant->version->db, player->arena);
    bool skipped = false;
    if (!run_write(player, statement, prepared, &skipped, err)) {
        return false;
    }
    if (!skipped && !known && (text_equal(statement->object, "table") || text_equal(statement->object, "view"))) {
        LIST_PUSH(player->arena, &player->temporaries, statement->target);
        LIST_PUSH(player->arena, &player->cleanups,
                  scratch_drop_temporary(sql, statement->object, statement->target.identifier));
    }
    return true;
}

static bool run_statement(Player *player, Arena *arena, const Statement *statement, Rows *out, Error *err)
{
    Db *db = player->variant->version->db;
    Sql sql = db_sql(db, player->arena);
    const char *prepared = NULL;
    if (statement->kind == STATEMENT_TRANSACTION) {
        return true;
    }
    if (statement->kind == STATEMENT_OTHER) {
        return skip(player, statement);
    }
    if (!player_prepare(player, statement->text, &prepared, err)) {
        return false;
    }
    size_t temporary = find_temporary(player, &statement->target);
    bool is_temporary = temporary < player->temporaries.count;
    bool skipped = false;
    switch (statement->kind) {
    case STATEMENT_READ:
        session_watch(player, prepared);
        return db_query_read_only(db, arena, prepared, out, err) ||
               (text_equal(err->sqlstate, READ_ONLY_VIOLATION) && skip(player, statement));
    case STATEMENT_SETTING:
        return leaves_temporaries_behind(player, sql, statement) ? skip(player, statement)
                                                                 : session_set(player, prepared, err);
    case STATEMENT_TEMPORARY:
        return create_temporary(player, statement, prepared, is_temporary, err);
    case STATEMENT_DROP:
        if (!is_temporary) {
            return skip(player, statement);
        }
        player->temporaries.items[temporary] = (Relation){0};
        return db_execute(db, player->cleanups.items[temporary], err);
    case STATEMENT_UPKEEP: /* changes no row, and an index's name would clash between the scratch copies */
        return is_temporary || writes_scratch_copy(player, sql, prepared) || skip(player, statement);
    default:
        return is_temporary || writes_scratch_copy(player, sql, prepared)
                   ? run_write(player, statement, prepared, &skipped, err)
                   : skip(player, statement);
    }
}

bool guard_run(Player *player, Arena *arena, const char *script, Rows *out, Error *err)
{
    const Lexicon *lexicon = &db_dialect(player->variant->version->db)->lexicon;
    Statements statements = sql_statements(player->arena, lexicon, script);
    *out = (Rows){0};
    for (size_t i = 0; i < statements.count; i++) {
        *out = (Rows){0};
        if (!run_statement(player, arena, &statements.items[i], out, err)) {
            err->position = 0;
            return false;
        }
    }
    return true;
}

bool guard_finish(Player *player, Error *err)
{
    for (; player->temporaries.count; player->temporaries.count--, player->cleanups.count--) {
        size_t last = player->temporaries.count - 1;
        if (player->temporaries.items[last].identifier.text &&
            !db_execute(player->variant->version->db, player->cleanups.items[last], err)) {
            return false;
        }
    }
    return session_restore(player, err);
}
