#include "adapters/message.h"

#include "base/secret.h"
#include "base/text.h"

#include <string.h>

void message_scrub(Error *err)
{
    Arena arena = {0};
    error_reword(err, "%s", secret_scrub(&arena, err->message));
    const char *hint = secret_scrub(&arena, arena_strdup(&arena, err->hint));
    err->hint[0] = '\0';
    error_hint(err, "%s", hint);
    arena_release(&arena);
}

/* Each list is parted by |. */
typedef struct {
    const char *states;   /* how a SQLSTATE starts */
    const char *openings; /* how a message starts, after the tags of a driver */
    const char *phrases;  /* anywhere in it */
} Signs;

/* Errors about the session, about rights, or about the statement before it ran. Most of PostgreSQL's class 42 is not
 * among them, since a cast of a value to regclass or tsquery raises it too. */
static const Signs WITHOUT_VALUES = {
    .states = "07|08|25|28|2BP01|3D|40|42501|42P06|42P07|42S|53|54|55P03|57|58|HYT|HY001|HY008",
    .openings = "lost the connection to PostgreSQL|"
                /* DuckDB */
                "Parser Error|Binder Error|Catalog Error|Out of Memory Error|Permission Error|TransactionContext Error|"
                /* SQLite */
                "no such table:|no such column:|no such function:|near \"|ambiguous column name|misuse of |"
                "wrong number of arguments|database is locked|database or disk is full|"
                "attempt to write|UNIQUE constraint failed|NOT NULL constraint failed|"
                /* Snowflake, BigQuery and Spark */
                "SQL compilation error|SQL access control error|Syntax error:|Unrecognized name:|Not found: Table|Not "
                "found: Dataset|"
                "Access Denied:|No matching signature|Query exceeded limit",
    .phrases = "[UNRESOLVED_COLUMN|[TABLE_OR_VIEW_NOT_FOUND]|[PARSE_SYNTAX_ERROR]|used for partition elimination|"
               "does not match any table",
};

/* The first that fits says what failed. */
static const struct {
    Signs signs;
    const char *summary;
} FAILURES[] = {
    {{"22012", "", "division by zero|DIVIDE_BY_ZERO"}, "a number was divided by zero"},
    {{"22003", "Out of Range Error", "overflow|out of range"}, "a value is out of range for its type"},
    {{"22001", "", "too long"}, "a value is too long for its column"},
    {{"22007|22008", "", "invalid timestamp|invalid date"}, "a value is not a valid date or time"},
    {{"22P02|22018", "Conversion Error|Bad ", "is not recognized|CAST_INVALID_INPUT"},
     "a value could not be cast to its type"},
    {{"23502", "", "NOT NULL constraint"}, "a NULL was written to a column that forbids it"},
    {{"23505", "", "duplicate key"}, "a key that must be unique was written twice"},
    {{"23", "Constraint Error", ""}, "a row breaks a constraint"},
    {{"21000", "", "duplicate row detected|at most one source row|more than one row"},
     "several rows were found where one was expected, as in a merge or a subquery"},
    {{"4270|42883|42P01|3F", "", ""}, "a name in the SQL is unknown or ambiguous"},
    {{"42601", "", ""}, "the SQL, or a value that it parses, has a syntax error"},
    {{"P0001", "", ""}, "a function raised an error"},
    {{"22", "Invalid Input Error", "JSON"}, "a function refused a value"},
};

static bool holds_folded(const char *text, const char *phrase)
{
    return strcasestr(text, phrase) != NULL;
}

static bool any_of(Arena *arena, const char *list, const char *text, bool (*fits)(const char *, const char *))
{
    for (size_t length; *list; list += length + (list[length] == '|')) {
        length = strcspn(list, "|");
        if (fits(text, arena_strndup(arena, list, length))) {
            return true;
        }
    }
    return false;
}

/* After "[Simba][BigQuery] (70) Invalid query: ", "002003 (42S02): " or "[BigQuery] googleapi: Error 400: ". */
static const char *after_tags(const char *message)
{
    static const char *const WORDS[] = {"Invalid query", "googleapi: Error"};
    for (const char *before = NULL; message != before;) {
        before = message;
        if ((*message == '[' || *message == '(') && strpbrk(message, "])")) {
            message = strpbrk(message, "])") + 1;
        }
        for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
            message += text_starts_with(message, WORDS[i]) ? strlen(WORDS[i]) : 0;
        }
        message += strspn(message, " :0123456789");
    }
    return message;
}

static bool shows(Arena *arena, const Signs *signs, const Error *err)
{
    return any_of(arena, signs->states, err->sqlstate, text_starts_with) ||
           any_of(arena, signs->openings, after_tags(err->message), text_starts_with) ||
           any_of(arena, signs->phrases, err->message, holds_folded);
}

static const char *summary_of(Arena *arena, const Error *err)
{
    for (size_t i = 0; i < COUNT_OF(FAILURES); i++) {
        if (shows(arena, &FAILURES[i].signs, err)) {
            return FAILURES[i].summary;
        }
    }
    return "the database could not finish a statement";
}

void message_withhold_values(Error *err)
{
    Arena arena = {0};
    /* An engine gives a position only while it parses, and the other kinds of error are batchproof's own. */
    bool from_engine = err->kind == ERROR_SQL || err->kind == ERROR_CONNECTION;
    if (from_engine && !err->position && !shows(&arena, &WITHOUT_VALUES, err)) {
        error_reword(err, "%s (%sthe database's message may quote a row; to see it, run with --samples 1)",
                     summary_of(&arena, err),
                     *err->sqlstate ? arena_printf(&arena, "SQLSTATE %s; ", err->sqlstate) : "");
        err->hint[0] = '\0';
    }
    arena_release(&arena);
}
