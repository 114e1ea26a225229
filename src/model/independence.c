#include "model/independence.h"

/* With one of these, a SELECT's columns are not followed at all. */
#define OBSCURING_WORDS \
    "top rollup cube grouping pivot unpivot match_recognize connect asof semi anti positional natural isnull notnull"
/* These choose or number rows among all that the statement sees. */
#define CHOOSING_WORDS "limit offset fetch tablesample sample"
#define NUMBERING_WORDS "rownum seq seq1 seq2 seq4 seq8 monotonically_increasing_id random rand uniform"
#define LENIENT_AGGREGATES                                                                                      \
    "count sum total avg min max group_concat string_agg json_group_array json_group_object jsonb_group_array " \
    "jsonb_group_object median percentile percentile_cont percentile_disc"

enum {
    MOST_COLUMNS = 4000 /* stars over self-joins double them */
};

typedef struct {
    NamePart name; /* a NULL text could be any name */
    BatchTime time;
    bool unplaced; /* neither its position nor that of a later column is known */
} Output;
typedef LIST(Output) Outputs;

/* What is known of a query's rows. */
typedef struct {
    bool cut; /* they depend on the batch */
    bool independent;
    Outputs outputs;
} Proof;

typedef struct {
    const IndependenceRequest *request;
    Sql sql;
    const Outline *outline;
    const Proof **proofs; /* by a query's first SELECT */
    bool *followed;       /* by token: a name of cut rows that the proof has taken into account */
    Strings cut_names;
} Prover;

typedef struct {
    NamePart alias;
    Outputs outputs;
} Joined;

/* The tables whose columns an expression can name. */
typedef struct {
    const Prover *prover;
    LIST(Joined) tables;
    Outputs aliases; /* of the select list, which some engines prefer to a table's column in a key */
} Names;

static const Output UNKNOWN_COLUMNS = {.unplaced = true};

static Proof prove_query(Prover *prover, const Query *query);

static Token at(const Prover *prover, size_t index)
{
    return token_at(prover->outline->tokens, index);
}

static NamePart name_of(const Prover *prover, size_t index)
{
    return name_at(prover->sql.arena, prover->outline, index);
}

static bool same_name(const Prover *prover, NamePart a, NamePart b)
{
    return a.text && b.text && dialect_same_name(prover->sql, a, b);
}

static Proof unknown_rows(const Prover *prover, bool cut)
{
    Proof proof = {.cut = cut};
    LIST_PUSH(prover->sql.arena, &proof.outputs, UNKNOWN_COLUMNS);
    return proof;
}

/* A strict engine refuses a name that two columns have. A lenient one takes the first. */
static BatchTime time_among(const Prover *prover, Outputs outputs, NamePart name)
{
    for (size_t i = 0; i < outputs.count; i++) {
        const Output *output = &outputs.items[i];
        if (output->name.text ? same_name(prover, output->name, name) : prover->sql.dialect->lenient_columns) {
            return output->name.text ? output->time : TIME_UNKNOWN;
        }
    }
    return TIME_UNKNOWN;
}

static BatchTime time_of_column(const void *context, NamePart qualifier, NamePart name)
{
    const Names *names = context;
    for (size_t i = 0; !qualifier.text && i < names->aliases.count; i++) {
        if (!names->aliases.items[i].time && same_name(names->prover, names->aliases.items[i].name, name)) {
            return TIME_UNKNOWN;
        }
    }
    for (size_t i = 0; i < names->tables.count; i++) {
        const Joined *table = &names->tables.items[i];
        BatchTime time = !qualifier.text || same_name(names->prover, table->alias, qualifier)
                             ? time_among(names->prover, table->outputs, name)
                             : TIME_UNKNOWN;
        if (time) {
            return time;
        }
    }
    return TIME_UNKNOWN;
}

static TimeScope scope_of(const Names *names)
{
    const Prover *prover = names->prover;
    return (TimeScope){prover->sql, prover->outline, prover->request->batch_size, names, time_of_column};
}

static BatchTime time_of(const Names *names, Span expression)
{
    TimeScope scope = scope_of(names);
    return batch_time_of(&scope, expression);
}

/* ---- FROM ---- */

static Proof prove_table(Prover *prover, const FromItem *item)
{
    const IndependenceRequest *request = prover->request;
    if (item->query) {
        prover->followed[item->span.start] = true;
        return prove_query(prover, item->query);
    }
    for (size_t i = 0; text_equal(item->relation.schema.text, request->schema) && i < request->inputs.count; i++) {
        const CutInput *input = &request->inputs.items[i];
        Relation column;
        if (!text_equal(input->table, item->relation.identifier.text)) {
            continue;
        }
        Proof proof = {.cut = true, .independent = true};
        if (relation_parse(prover->sql.arena, &prover->sql.dialect->lexicon, input->event_time, &column) &&
            !column.schema.text) {
            LIST_PUSH(prover->sql.arena, &proof.outputs,
                      (Output){column.identifier, input->in_utc ? TIME_IN_UTC : TIME_AS_CUT, true});
        }
        LIST_PUSH(prover->sql.arena, &proof.outputs, UNKNOWN_COLUMNS);
        prover->followed[item->span.start] = true;
        return proof;
    }
    return unknown_rows(prover, false);
}

static size_t alias_token(const Prover *prover, const FromItem *item)
{
    return item->alias ? item->span.end + token_is(at(prover, item->span.end), "as") : item->span.end - 1;
}

/* The outline flattens nested joins, and passes over a list of new names for the columns. Without parentheses, a join
 * is nested in the one before it where that has no condition yet. */
static bool is_plain_table(const Prover *prover, const FromItem *item, bool cut)
{
    size_t before = item->span.start - 1 - token_in(at(prover, item->span.start - 1), "lateral only");
    bool is_open = (item->join == JOIN_INNER || item->join == JOIN_LEFT) && span_is_empty(item->condition) &&
                   span_is_empty(item->using_columns);
    return !is_open && !token_is(at(prover, before), "(") &&
           !(cut && token_is(at(prover, alias_token(prover, item) + 1), "("));
}

static bool joins_on_time(const Names *left, const Names *right, const FromItem *item)
{
    const Prover *prover = left->prover;
    Arena *arena = prover->sql.arena;
    for (size_t i = item->using_columns.start + 1; i < item->using_columns.end && !token_is(at(prover, i), ")"); i++) {
        if (time_of(left, (Span){i, i + 1}) == TIME_IN_UTC && time_of(right, (Span){i, i + 1}) == TIME_IN_UTC) {
            return true;
        }
    }
    Spans conditions = outline_split(arena, prover->outline, item->condition, "or").count == 1
                           ? outline_split(arena, prover->outline, item->condition, "and")
                           : (Spans){0};
    for (size_t i = 0; i < conditions.count; i++) {
        Spans sides = outline_split(arena, prover->outline, conditions.items[i], "=");
        for (size_t k = 0; sides.count == 2 && k < 2; k++) {
            if (time_of(left, sides.items[k]) == TIME_IN_UTC && time_of(right, sides.items[1 - k]) == TIME_IN_UTC) {
                return true;
            }
        }
    }
    return false;
}

/* Fills in the tables. `understood` stays true only where they and their joins are of the known kinds. */
static Proof prove_from(Prover *prover, const Select *select, Names *names, bool *understood)
{
    Arena *arena = prover->sql.arena;
    Proof from = {0};
    for (size_t i = 0; i < select->from.count; i++) {
        const FromItem *item = &select->from.items[i];
        Proof table = prove_table(prover, item);
        Joined joined = {name_of(prover, alias_token(prover, item)), table.outputs};
        Names right = {prover, .tables = {&joined, 1, 0}};
        *understood &= is_plain_table(prover, item, table.cut) && item->join != JOIN_RIGHT && item->join != JOIN_FULL;
        if (table.cut) {
            from.independent = table.independent && (from.cut ? from.independent && joins_on_time(names, &right, item)
                                                              : item->join != JOIN_LEFT);
            from.cut = true;
        }
        if (item->join == JOIN_LEFT) { /* a NULL tells no batch */
            joined.outputs = unknown_rows(prover, false).outputs;
        }
        LIST_PUSH(arena, &names->tables, joined);
    }
    return from;
}

/* ---- The select list ---- */

/* All but EXCEPT and EXCLUDE may rename or replace a column. */
static bool is_plain_star(const Prover *prover, const SelectItem *item)
{
    size_t star = item->expression.start + (item->qualifier ? 2 : 0);
    return span_is_empty(item->expression) ||
           (token_is(at(prover, star), "*") &&
            (star + 1 == item->expression.end || (item->excluded.count && !item->changed.count &&
                                                  outline_skip(prover->outline, star + 2) == item->expression.end)));
}

static void add_star(const Names *names, const Select *select, const SelectItem *item, Outputs *outputs)
{
    const Prover *prover = names->prover;
    Arena *arena = prover->sql.arena;
    size_t before = outputs->count;
    for (size_t i = 0; is_plain_star(prover, item) && before < MOST_COLUMNS && i < names->tables.count; i++) {
        const Joined *table = &names->tables.items[i];
        bool chosen = !item->qualifier || same_name(prover, table->alias, name_of(prover, item->expression.start));
        for (size_t k = 0; chosen && k < table->outputs.count; k++) {
            Output output = table->outputs.items[k];
            output.unplaced |= item->excluded.count || select->from.count > 1; /* USING moves its columns first */
            if (!output.name.text || !strings_contain_folded(item->excluded, output.name.text)) {
                LIST_PUSH(arena, outputs, output);
            }
        }
    }
    if (outputs->count == before) {
        LIST_PUSH(arena, outputs, UNKNOWN_COLUMNS);
    }
}

static NamePart item_name(const Prover *prover, const SelectItem *item)
{
    size_t end = item->expression.end;
    size_t alias = end + token_is(at(prover, end), "as");
    NamePart name = name_of(prover, alias);
    if (!item->name || text_equal(name.text, item->name)) {
        return item->name ? name : (NamePart){0};
    }
    return token_is(at(prover, end - 2), "::") ? (NamePart){0} : name_of(prover, end - 1);
}

/* `plain` says that one of them is a time that no aggregate has made. */
static Outputs outputs_of(const Names *names, const Select *select, bool *plain)
{
    TimeScope scope = scope_of(names);
    Outputs outputs = {0};
    for (size_t i = 0; i < select->items.count; i++) {
        const SelectItem *item = &select->items.items[i];
        size_t first = outputs.count;
        if (item->star) {
            add_star(names, select, item, &outputs);
        } else {
            Output output = {item_name(names->prover, item), batch_time_of(&scope, item->expression), false};
            output.unplaced = !output.time && !output.name.text; /* unnest() can give several */
            LIST_PUSH(scope.sql.arena, &outputs, output);
        }
        for (size_t k = first; k < outputs.count; k++) {
            *plain |= outputs.items[k].time != TIME_UNKNOWN;
        }
        if (!item->star && !outputs.items[first].time) {
            outputs.items[first].time = batch_time_of_extreme(&scope, item->expression);
        }
    }
    return outputs;
}

/* ---- What brings rows together ---- */

static bool has_time_key(const Names *names, const Select *select, Spans keys, bool by_number)
{
    for (size_t i = 0; i < keys.count; i++) {
        Span key = keys.items[i];
        int64_t number = 0;
        if (by_number &&
            text_to_integer(outline_text(names->prover->sql.arena, names->prover->outline, key), &number)) {
            bool counts = number >= 1 && number <= (int64_t)select->items.count;
            for (int64_t k = 0; counts && k < number; k++) {
                counts = !select->items.items[k].star;
            }
            key = counts ? select->items.items[number - 1].expression : (Span){0};
        }
        if (time_of(names, key)) {
            return true;
        }
    }
    return false;
}

/* How often the SELECT itself has one of these words: as a clause, or with `nested` at any depth of its expressions. */
static size_t count_words(const Prover *prover, const Select *select, const char *words, bool nested)
{
    size_t count = 0;
    for (size_t i = select->span.start; i < select->span.end;) {
        count += at(prover, i).kind == TOKEN_WORD && token_in(at(prover, i), words);
        i = nested && !outline_opens_query(prover->outline, i) ? i + 1 : outline_skip(prover->outline, i);
    }
    return count;
}

static bool depends_on_row_order(const Prover *prover, const Select *select)
{
    for (size_t i = select->span.start; i < select->span.end; i++) {
        if ((token_in(at(prover, i), PICKING_CALLS) || token_in(at(prover, i), LISTING_CALLS)) &&
            token_is(at(prover, i + 1), "(")) {
            return true;
        }
    }
    return select->distinct_on.count || (select->windows.count && count_words(prover, select, "rows", true));
}

static bool windows_keep_apart(const Names *names, const Select *select)
{
    for (size_t i = 0; i < select->windows.count; i++) {
        if (!has_time_key(names, select, select->windows.items[i].partition, false)) {
            return false;
        }
    }
    return count_words(names->prover, select, "over", true) == select->windows.count;
}

/* A strict engine selects a time only where each group has one value of it. That rules out an aggregate of all rows
 * too, by whatever function. */
static bool groups_keep_apart(const Names *names, const Select *select, bool selects_time)
{
    const Prover *prover = names->prover;
    bool by_all = select->group_by.count == 1 && token_is(at(prover, select->group_by.items[0].start), "all");
    if (selects_time && (!prover->sql.dialect->lenient_columns || by_all)) {
        return true;
    }
    return select->group_by.count ? has_time_key(names, select, select->group_by, true)
                                  : selects_time && !count_words(prover, select, LENIENT_AGGREGATES, true);
}

static bool any_time(Outputs outputs)
{
    for (size_t i = 0; i < outputs.count; i++) {
        if (outputs.items[i].time) {
            return true;
        }
    }
    return false;
}

static Proof prove_select(Prover *prover, const Select *select)
{
    Names names = {.prover = prover};
    bool understood =
        !count_words(prover, select, OBSCURING_WORDS, true) && !token_is(at(prover, select->span.start + 1), "as");
    Proof proof = prove_from(prover, select, &names, &understood);
    for (size_t i = 0; i < select->subqueries.count; i++) {
        if (prove_query(prover, select->subqueries.items[i]).cut) {
            proof = (Proof){.cut = true};
        }
    }
    if (!proof.cut || !understood) {
        return unknown_rows(prover, proof.cut);
    }
    bool selects_time = false;
    names.aliases = proof.outputs = outputs_of(&names, select, &selects_time);
    proof.independent = proof.independent && any_time(proof.outputs) &&
                        !count_words(prover, select, CHOOSING_WORDS, false) &&
                        !count_words(prover, select, NUMBERING_WORDS, true) && windows_keep_apart(&names, select) &&
                        groups_keep_apart(&names, select, selects_time) && !depends_on_row_order(prover, select);
    return proof;
}

/* ---- Queries ---- */

/* Any set operation keeps batches apart where each branch has its time in the same position. */
static Proof combine(const Prover *prover, Proof first, Proof next)
{
    Proof both = {first.cut || next.cut, first.independent && next.independent, {0}};
    bool placed = true;
    for (size_t i = 0; i < first.outputs.count; i++) {
        Output output = first.outputs.items[i];
        placed = placed && !output.unplaced && i < next.outputs.count && !next.outputs.items[i].unplaced;
        if (!placed || output.time != TIME_IN_UTC || next.outputs.items[i].time != TIME_IN_UTC) {
            output.time = TIME_UNKNOWN;
        }
        LIST_PUSH(prover->sql.arena, &both.outputs, output);
    }
    both.independent &= any_time(both.outputs);
    return both;
}

static void prove_cte(Prover *prover, const Cte *cte)
{
    size_t name = cte->query->span.start - 2;
    while (token_in(at(prover, name), "as not materialized")) {
        name--;
    }
    if (!prove_query(prover, cte->query).cut) {
        return;
    }
    LIST_PUSH(prover->sql.arena, &prover->cut_names, cte->name);
    /* Where a list of columns stands between the name and the query, the name stays unaccounted for. */
    prover->followed[name] = true;
}

static Proof prove_query(Prover *prover, const Query *query)
{
    if (!query->branches.count) {
        return unknown_rows(prover, false);
    }
    const Proof **known = &prover->proofs[query->branches.items[0]->index];
    if (*known) {
        return **known;
    }
    for (size_t i = 0; i < query->ctes.count; i++) {
        prove_cte(prover, &query->ctes.items[i]);
    }
    Proof *proof = ARENA_NEW(prover->sql.arena, Proof);
    *proof = prove_select(prover, query->branches.items[0]);
    for (size_t i = 1; i < query->branches.count; i++) {
        const Select *branch = query->branches.items[i];
        *proof = combine(prover, *proof, prove_select(prover, branch));
        if (token_is(at(prover, branch->span.start - 1), "name")) {
            *proof = unknown_rows(prover, proof->cut);
        }
    }
    *known = proof;
    return *proof;
}

/* The outline leaves what it cannot place inside a clause. No mention of cut rows may hide there. */
static bool follows_every_mention(const Prover *prover)
{
    for (size_t i = 0; i < prover->outline->tokens.count; i++) {
        const char *name = name_of(prover, i).text;
        bool is_column = token_in(at(prover, i - 1), ". as") || token_is(at(prover, i + 1), ".");
        if (name && !prover->followed[i] &&
            (text_equal(name, prover->request->schema) ||
             (!is_column && strings_contain_folded(prover->cut_names, name)))) {
            return false;
        }
    }
    return true;
}

static bool is_recursive(const Outline *outline)
{
    for (size_t i = 0; i < outline->tokens.count; i++) {
        if (outline_keyword(outline, i, "recursive")) {
            return true;
        }
    }
    return false;
}

Independence independence_prove(const IndependenceRequest *request)
{
    Arena *arena = request->sql.arena;
    const Outline *outline = outline_read(arena, &request->sql.dialect->lexicon, request->query);
    Prover prover = {request,
                     request->sql,
                     outline,
                     ARENA_ARRAY(arena, const Proof *, outline->selects.count),
                     ARENA_ARRAY(arena, bool, outline->tokens.count),
                     {0}};
    Independence found = {0};
    if (outline->too_deep || is_recursive(outline)) {
        return found;
    }
    Proof proof = prove_query(&prover, outline->root);
    if (!follows_every_mention(&prover)) {
        return found;
    }
    found.independent = proof.independent;
    for (size_t i = 0; i < proof.outputs.count; i++) {
        NamePart name = proof.outputs.items[i].name;
        if (name.text && proof.outputs.items[i].time && time_among(&prover, proof.outputs, name)) {
            LIST_PUSH(arena, &found.columns, (BatchColumn){name, proof.outputs.items[i].time});
        }
    }
    return found;
}

BatchTime independence_time(Sql sql, const Independence *independence, const char *column)
{
    Relation parsed;
    if (!column || !relation_parse(sql.arena, &sql.dialect->lexicon, column, &parsed) || parsed.schema.text) {
        return TIME_UNKNOWN;
    }
    for (size_t i = 0; i < independence->columns.count; i++) {
        if (dialect_same_name(sql, independence->columns.items[i].name, parsed.identifier)) {
            return independence->columns.items[i].time;
        }
    }
    return TIME_UNKNOWN;
}
