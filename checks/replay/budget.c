#include "checks/replay/budget.h"

#include <string.h>

/* A comparison's statements depend on what differs, so the price allows for them. tests/replay/price_test.c holds
 * these against what is sent. */
enum {
    COMPARING_MAIN = 150, /* also with the full refresh and the real table */
    COMPARING_OTHER = 50,
    OPENING_AND_CLOSING = 50,
    CONCLUDING = 12, /* for each model; a diagnosis leaves these */
    /* A diagnosis may play the schedule this many times, and send this many statements besides. */
    DIAGNOSIS_PLAYS = 20,
    DIAGNOSIS_QUERIES = 5000,
};

static Limit limit_of(Arena *arena, int64_t given, int64_t standard, const char *flag, const char *amount)
{
    if (given) {
        return (Limit){given, arena_printf(arena, "the limit of %s (%s)", amount, flag)};
    }
    return (Limit){standard ? standard : NO_LIMIT,
                   arena_printf(arena, "the default limit of %s on a warehouse that bills by use (%s)", amount, flag)};
}

void budget_open(Budget *budget, Arena *arena, Db *db, Ceiling given)
{
    Ceiling standard = db_dialect(db)->ceiling;
    budget->arena = arena;
    budget->given = given;
    budget->statements =
        limit_of(arena, given.statements, standard.statements, "--max-statements",
                 text_count(arena, given.statements ? given.statements : standard.statements, "statement"));
    budget->bytes = limit_of(arena, given.bytes, standard.bytes, "--max-bytes",
                             text_bytes(arena, given.bytes ? given.bytes : standard.bytes));
    budget->meter.statement_limit = (Limit){.most = NO_LIMIT};
    budget->meter.byte_limit = budget->bytes;
    db_use_meter(db, &budget->meter);
}

bool budget_has_limit(const Budget *budget)
{
    return budget->statements.most != NO_LIMIT || budget->bytes.most != NO_LIMIT;
}

int64_t budget_sent(const Budget *budget)
{
    return budget->meter.statements - budget->meter.entries;
}

int64_t budget_listed(const Budget *budget, const Strings *listing, const Quote *quote)
{
    return (int64_t)listing->count + quote->unlisted + budget_sent(budget);
}

void budget_add_round(Budget *budget, bool is_main, int64_t playing, int64_t models, Size read)
{
    LIST_PUSH(budget->arena, &budget->rounds,
              (RoundPrice){playing, is_main ? COMPARING_MAIN : COMPARING_OTHER, models, read, false});
}

void budget_add_drills(Budget *budget, int64_t statements, Size read)
{
    LIST_PUSH(budget->arena, &budget->rounds, (RoundPrice){.playing = statements, .read = read, .of_drills = true});
}

static int64_t statements_from(const Budget *budget, size_t first)
{
    int64_t statements = 0;
    for (size_t i = first; i < budget->rounds.count; i++) {
        const RoundPrice *round = &budget->rounds.items[i];
        statements += round->playing + round->comparing * round->models;
    }
    return statements;
}

static Size read_from(const Budget *budget, size_t first)
{
    Size read = NO_SIZE;
    for (size_t i = first; i < budget->rounds.count; i++) {
        read = size_sum(read, budget->rounds.items[i].read);
    }
    return read;
}

static int64_t diagnosis_ceiling(int64_t playing)
{
    return DIAGNOSIS_PLAYS * playing + DIAGNOSIS_QUERIES;
}

Price budget_price(const Budget *budget, const Quote *quote, bool diagnoses)
{
    Size read = read_from(budget, 0);
    Price price = {.statements = budget->planning + statements_from(budget, 0) + OPENING_AND_CLOSING,
                   .rows_read = read.rows,
                   .bytes_read = read.bytes,
                   .basis = usage_basis_name(quote->basis),
                   .max_statements = budget->statements.most == NO_LIMIT ? 0 : budget->statements.most,
                   .max_bytes = budget->bytes.most == NO_LIMIT ? 0 : budget->bytes.most};
    for (size_t i = 0; i < budget->rounds.count; i++) {
        price.schedules += !budget->rounds.items[i].of_drills;
    }
    price.of_drills = !price.schedules;
    for (size_t i = 0; diagnoses && i < budget->rounds.count; i++) {
        int64_t ceiling = budget->given.statements
                              ? budget->given.statements - price.statements + statements_from(budget, 1)
                              : diagnosis_ceiling(budget->rounds.items[i].playing);
        price.diagnosis_ceiling = ceiling > price.diagnosis_ceiling ? ceiling : price.diagnosis_ceiling;
    }
    return price;
}

bool budget_hint(Error *err)
{
    return err->kind == ERROR_BUDGET &&
           error_hint(err,
                      "Raise %s, or replay less: --history 30d leaves out older rows, and --schedule leaves out the "
                      "other times of day. --dry-run shows the cost.",
                      strstr(err->message, "--max-bytes") ? "--max-bytes" : "--max-statements");
}

bool budget_approve(Budget *budget, const Dialect *dialect, const Quote *quote, Error *err)
{
    Arena *arena = budget->arena;
    Price price = budget_price(budget, quote, false);
    int64_t bytes = size_sum((Size){0, price.bytes_read}, (Size){0, budget->meter.bytes}).bytes;
    if (price.statements > budget->statements.most) {
        error_set(err, ERROR_BUDGET, "the replay would send about %s, which is over %s",
                  text_count(arena, price.statements, "statement"), budget->statements.name);
        return budget_hint(err);
    }
    if (bytes > budget->bytes.most) {
        error_set(err, ERROR_BUDGET, "the replay would read about %s, which is over %s", text_bytes(arena, bytes),
                  budget->bytes.name);
        return budget_hint(err);
    }
    if (budget->given.bytes && quote->unsized && dialect->ceiling.statements) {
        error_set(err, ERROR_BUDGET, "--max-bytes cannot be enforced, since the warehouse gives no size for %s",
                  quote->unsized);
        return error_hint(err, "Limit the replay with --max-statements and --history instead.");
    }
    budget->meter.statement_limit = budget->statements;
    budget->approved = true;
    return true;
}

void budget_begin_diagnosis(Budget *budget, Outlook outlook)
{
    Meter *meter = &budget->meter;
    if (!budget->approved) {
        return;
    }
    size_t later = outlook.needs_the_rest ? outlook.round + 1 : budget->rounds.count;
    if (budget->statements.most != NO_LIMIT) {
        meter->statement_limit.most -= statements_from(budget, later) +
                                       outlook.models * budget->rounds.items[outlook.round].comparing +
                                       CONCLUDING * budget->rounds.items[0].models;
    }
    if (budget->bytes.most != NO_LIMIT && read_from(budget, later).bytes != UNKNOWN_SIZE) {
        /* As much again for the scratch tables, which the price leaves out. */
        int64_t kept_back = read_from(budget, later).bytes;
        meter->byte_limit.most = kept_back > budget->bytes.most / 2 ? 0 : budget->bytes.most - 2 * kept_back;
    }
    int64_t ceiling = diagnosis_ceiling(outlook.played);
    if (!budget->given.statements && meter->statements + ceiling < meter->statement_limit.most) {
        meter->statement_limit =
            (Limit){meter->statements + ceiling,
                    arena_printf(budget->arena, "its default limit of %s, which --max-statements changes",
                                 text_count(budget->arena, ceiling, "statement"))};
    }
}

void budget_begin_drills(Budget *budget, int64_t models)
{
    budget->approved = true;
    budget->meter.statement_limit = budget->statements;
    if (budget->statements.most != NO_LIMIT) {
        budget->meter.statement_limit.most -= CONCLUDING * models;
    }
}

void budget_end_diagnosis(Budget *budget)
{
    if (budget->approved) {
        budget->meter.statement_limit = budget->statements;
        budget->meter.byte_limit = budget->bytes;
    }
}
