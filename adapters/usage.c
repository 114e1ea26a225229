#include "adapters/usage.h"

#include "adapters/driver.h"
#include "sql/redirect.h"

#include <string.h>

struct KnownSize {
    const char *table;
    Size size;
    uint64_t uses;
    struct KnownSize *next;
};

const char *usage_basis_name(UsageBasis basis)
{
    static const char *const NAMES[] = {
        [BASIS_TABLE_SIZES] = "table_sizes", [BASIS_PLAN] = "plan", [BASIS_MEASURED] = "measured"};
    return NAMES[basis];
}

static int64_t known_sum(int64_t a, int64_t b)
{
    int64_t sum = 0;
    return a == UNKNOWN_SIZE ? b : b == UNKNOWN_SIZE ? a : __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

Size size_sum(Size a, Size b)
{
    return (Size){known_sum(a.rows, b.rows), known_sum(a.bytes, b.bytes)};
}

Size usage_total(const Usage *usage)
{
    Size total = NO_SIZE;
    for (size_t i = 0; i < usage->scans.count; i++) {
        total = size_sum(total, usage->scans.items[i].size);
    }
    return total;
}

/* A refusal leaves no rows. These questions read no table's rows on a server, so they are not metered. */
static bool ask(Db *db, Arena *arena, const char *question, Rows *out, Error *err)
{
    db->estimating = true;
    *out = (Rows){0};
    bool ok = db_query(db, arena, question, out, err) || error_is_refusal(err);
    db->estimating = false;
    return ok;
}

static int64_t size_in(const Rows *rows, size_t column)
{
    return rows_text(rows, 0, column) ? rows_integer(rows, 0, column) : UNKNOWN_SIZE;
}

/* A scratch table grows, so its size is asked again each time that its uses have doubled. */
static bool size_of(Db *db, Arena *arena, const Relation *table, Size *out, Error *err)
{
    Sql sql = db_sql(db, arena);
    const char *name = sql_relation(sql, table);
    struct KnownSize *known = db->sizes;
    while (known && !text_equal(known->table, name)) {
        known = known->next;
    }
    if (!known) {
        known = ARENA_NEW(&db->memory, struct KnownSize);
        *known = (struct KnownSize){arena_strdup(&db->memory, name), NO_SIZE, .next = db->sizes};
        db->sizes = known;
    }
    known->uses++;
    if ((known->uses & (known->uses - 1)) == 0) {
        const char *schema = sql_relation(sql, &(Relation){.database = table->database, .schema = table->schema});
        Rows rows;
        if (!ask(db, arena,
                 spell(arena, db->dialect->spelling->usage.size, name, sql_string(sql, name), schema,
                       sql_string(sql, table->identifier.text)),
                 &rows, err)) {
            return false;
        }
        known->size = (Size){size_in(&rows, 0), size_in(&rows, 1)};
    }
    *out = known->size;
    return true;
}

typedef struct {
    Scans scans;
    size_t query_start; /* the table that is created or inserted into stands before this, and is not read */
} Names;

static bool note_name(void *context, Arena *arena, const NameUse *use, Replacement *out, Error *err)
{
    Names *names = context;
    (void)out;
    (void)err;
    if (use->is_table && use->offset >= names->query_start) {
        LIST_PUSH(arena, &names->scans, (Scan){use->relation, NO_SIZE, .whole = true});
    }
    return true;
}

static bool named_tables(Sql sql, const char *statement, Scans *out, Error *err)
{
    Tokens tokens = sql_code_tokens(sql.arena, &sql.dialect->lexicon, statement);
    size_t at = 0;
    while (token_in(token_at(tokens, 0), "create insert") && at < tokens.count &&
           !token_in(tokens.items[at], "select with")) {
        at++;
    }
    Names names = {.query_start = at < tokens.count ? (size_t)(tokens.items[at].start - statement) : strlen(statement)};
    const char *unchanged = NULL;
    bool ok = sql_redirect(sql.arena, &sql.dialect->lexicon, statement, note_name, &names, &unchanged, err);
    *out = names.scans;
    return ok;
}

static void add_scans(Usage *usage, Scans scans, UsageBasis basis)
{
    for (size_t i = 0; i < scans.count; i++) {
        LIST_PUSH(usage->arena, &usage->scans, scans.items[i]);
    }
    usage->basis = basis;
}

/* A table that was never analyzed has bytes and no count of rows. */
static Size size_of_scan(const Scan *scan, Size table)
{
    if (scan->whole) {
        return (Size){table.rows > scan->size.rows ? table.rows : scan->size.rows, table.bytes};
    }
    bool has_width = table.rows > 0 && table.bytes > 0;
    double bytes = has_width ? (double)scan->size.rows * (double)table.bytes / (double)table.rows : 0;
    return (Size){scan->size.rows, has_width && bytes < 0x1p62 ? (int64_t)bytes : scan->size.bytes};
}

bool db_estimate(Db *db, const char *statement, Usage *usage, Error *err)
{
    const UsageSpelling *spelling = &db->dialect->spelling->usage;
    Arena *arena = usage->arena;
    Scans scans = {0};
    Rows plan = {0};
    if (spelling->plan ? !ask(db, arena, arena_printf(arena, "%s %s", spelling->plan, statement), &plan, err)
                       : !named_tables(db_sql(db, arena), statement, &scans, err)) {
        return false;
    }
    if (spelling->plan && !spelling->read_plan(arena, &plan, &scans)) {
        return true;
    }
    for (size_t i = 0; spelling->size && i < scans.count; i++) {
        Size table;
        if (!size_of(db, arena, &scans.items[i].table, &table, err)) {
            return false;
        }
        scans.items[i].size = size_of_scan(&scans.items[i], table);
    }
    add_scans(usage, scans, spelling->plan ? BASIS_PLAN : BASIS_TABLE_SIZES);
    return true;
}

void db_gauge(Db *db, Usage *usage)
{
    db->gauge = usage;
}

bool db_reads_rows(const Db *db, const char *statement)
{
    Arena arena = {0};
    Tokens tokens = sql_code_tokens(&arena, &db->dialect->lexicon, statement);
    bool creates = token_is(token_at(tokens, 0), "create") &&
                   (token_is(token_at(tokens, 1), "table") || token_is(token_at(tokens, 2), "table"));
    bool reads = creates || token_in(token_at(tokens, 0), "select with ( insert merge update delete");
    arena_release(&arena);
    return reads;
}

bool db_run_gauged(Db *db, const char *statement, Error *err)
{
    const UsageSpelling *spelling = &db->dialect->spelling->usage;
    Usage *usage = db->gauge;
    if (!db_reads_rows(db, statement)) {
        return db_run(db, statement, NULL, err);
    }
    if (!spelling->measure) {
        return db_estimate(db, statement, usage, err) && db_run(db, statement, NULL, err);
    }
    Result result = {.arena = usage->arena};
    if (!db_run(db, arena_printf(usage->arena, "%s %s", spelling->measure, statement), &result, err)) {
        /* It had no effect. Sent plainly, it either works or gives its own error. */
        return err->kind == ERROR_SQL && db_run(db, statement, NULL, err);
    }
    Scans scans = {0};
    Rows profile = result_rows(result);
    if (spelling->read_plan(usage->arena, &profile, &scans)) {
        add_scans(usage, scans, BASIS_MEASURED);
    }
    return true;
}
