#include "dbt/context/result.h"

#include "sql/outline.h"

#include <string.h>

/* Values that also answer to names: a row, a column, or all the rows or columns of a table. */
typedef struct Sequence {
    const struct Table *table;
    enum {
        ROW,
        ROWS,
        COLUMN,
        COLUMNS
    } role;
    Values values;
    const char *name; /* of a column */
} Sequence;

typedef struct Table {
    Strings names;
    Values rows; /* each a ROW */
    bool open;   /* placeholders for columns that are not all known, so that any name or number finds one */
    size_t query;
} Table;

static const ObjectType SEQUENCE;
static const ObjectType TABLE;

static Value sequence_value(Arena *arena, Sequence sequence)
{
    Sequence *copy = ARENA_NEW(arena, Sequence);
    *copy = sequence;
    return value_object(arena, &SEQUENCE, copy);
}

static Value tuple_of(Arena *arena, Values values)
{
    Value tuple = value_tuple(arena);
    for (size_t i = 0; i < values.count; i++) {
        list_add(arena, tuple, values.items[i]);
    }
    return tuple;
}

static Value names_of(Arena *arena, const Table *table)
{
    return tuple_of(arena, *value_strings(arena, table->names).list);
}

static Values row_values(const Table *table, size_t row)
{
    return ((const Sequence *)table->rows.items[row].object->data)->values;
}

static void add_row(Arena *arena, Table *table, Values values)
{
    LIST_PUSH(arena, &table->rows, sequence_value(arena, (Sequence){table, ROW, values, NULL}));
}

/* ---- Making tables ---- */

static Value time_value(Arena *arena, const char *text, ColumnKind kind)
{
    WrittenTime time;
    Error ignored;
    if (!instant_read(text, &time, &ignored)) {
        return value_string(text);
    }
    if (kind == KIND_DATE) {
        return value_date(arena, time.wall);
    }
    if (kind == KIND_TIMESTAMP_ZONED || time.has_offset) {
        return value_datetime_at_offset(arena, time.wall, time.offset);
    }
    return value_datetime(arena, time.wall, false);
}

static Value cell_value(Arena *arena, const char *text, ColumnKind kind)
{
    int64_t integer = 0;
    double real = 0;
    if (!text) {
        return value_none();
    }
    switch (kind) {
    case KIND_BOOLEAN:
        return value_bool(text_equal(text, "true"));
    case KIND_INTEGER:
        return text_to_integer(text, &integer) ? value_int(integer) : value_decimal(arena, text);
    case KIND_FLOAT:
        /* agate makes a Decimal of Python's spelling of the float, which has a point. */
        if (text_to_real(text, &real) && !strpbrk(text, ".eEnN")) {
            text = arena_printf(arena, "%s.0", text);
        }
        return value_decimal(arena, text);
    case KIND_DECIMAL:
        return value_decimal(arena, text);
    case KIND_DATE:
    case KIND_TIMESTAMP:
    case KIND_TIMESTAMP_ZONED:
        return time_value(arena, text, kind);
    default:
        return value_string(text);
    }
}

/* A second `max` becomes `max_2`. */
static void add_name(Arena *arena, Table *table, const char *name)
{
    const char *unique = name;
    for (int copy = 2; strings_contain(table->names, unique); copy++) {
        unique = arena_printf(arena, "%s_%d", name, copy);
    }
    LIST_PUSH(arena, &table->names, unique);
}

Value result_table(Scope *scope, const Rows *rows)
{
    Arena *arena = scope->arena;
    Table *table = ARENA_NEW(arena, Table);
    size_t width = rows->columns.count;
    for (size_t i = 0; i < width; i++) {
        add_name(arena, table, rows->columns.items[i].name);
    }
    for (size_t row = 0; row < rows->count; row++) {
        Values values = {ARENA_ARRAY(arena, Value, width + 1), width, width};
        for (size_t i = 0; i < width; i++) {
            values.items[i] = cell_value(arena, rows->cells[row * width + i], rows->columns.items[i].kind);
        }
        add_row(arena, table, values);
    }
    return value_object(arena, &TABLE, table);
}

Value result_placeholders(Scope *scope, size_t query)
{
    Arena *arena = scope->arena;
    Table *table = ARENA_NEW(arena, Table);
    *table = (Table){.open = true, .query = query};
    const Query *root =
        outline_read(arena, &scope_dialect(scope)->lexicon, scope->rendered->queries.items[query])->root;
    const Select *select = root && root->branches.count ? root->branches.items[0] : NULL;
    Values values = {0};
    for (size_t i = 0; select && i < select->items.count && !select->items.items[i].star; i++) {
        const char *name = select->items.items[i].name;
        add_name(arena, table, name ? name : arena_printf(arena, "column_%zu", i + 1));
        LIST_PUSH(arena, &values, placeholder_value(arena, query, i + 1));
    }
    if (!values.count) {
        add_name(arena, table, "column_1");
        LIST_PUSH(arena, &values, placeholder_value(arena, query, 1));
    }
    add_row(arena, table, values);
    return value_object(arena, &TABLE, table);
}

Value result_matrix(Scope *scope, Value table)
{
    const Table *data = value_data(table, &TABLE);
    Value matrix = value_list(scope->arena);
    for (size_t i = 0; data && i < data->rows.count; i++) {
        list_add(scope->arena, matrix, data->open ? data->rows.items[i] : tuple_of(scope->arena, row_values(data, i)));
    }
    return matrix;
}

/* ---- Rows and columns ---- */

static Value column_at(Arena *arena, const Table *table, size_t index)
{
    Sequence column = {.table = table, .role = COLUMN, .name = table->names.items[index]};
    for (size_t row = 0; row < table->rows.count; row++) {
        LIST_PUSH(arena, &column.values, row_values(table, row).items[index]);
    }
    return sequence_value(arena, column);
}

/* The count of names where there is none. A warehouse may fold the case of the names that placeholders go by. */
static size_t index_of(const Table *table, const char *name)
{
    size_t i = 0;
    while (i < table->names.count && !(table->open ? text_equal_folded : text_equal)(table->names.items[i], name)) {
        i++;
    }
    return i;
}

static bool is_named(const Sequence *sequence)
{
    return sequence->role == ROW || sequence->role == COLUMNS;
}

static bool sequence_item(Jinja *jinja, void *data, Value key, Value *out)
{
    Arena *arena = jinja_arena(jinja);
    const Sequence *sequence = data;
    const Table *table = sequence->table;
    size_t index = SIZE_MAX;
    if (key.kind == VALUE_STRING && is_named(sequence)) {
        index = index_of(table, key.string);
    } else if (key.kind == VALUE_INT && key.integer >= 0) {
        index = (size_t)key.integer;
    }
    if (index < sequence->values.count) {
        *out = sequence->values.items[index];
    } else if (index != SIZE_MAX && table->open && !is_named(sequence)) {
        *out = sequence->values.items[0];
    } else if (index != SIZE_MAX && table->open) {
        *out = placeholder_value(arena, table->query, key.kind == VALUE_INT ? index + 1 : 0);
        if (sequence->role == COLUMNS) {
            Sequence column = {
                .table = table, .role = COLUMN, .name = key.kind == VALUE_STRING ? key.string : "column"};
            LIST_PUSH(arena, &column.values, *out);
            *out = sequence_value(arena, column);
        }
    }
    return true;
}

static bool sequence_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    const Sequence *sequence = data;
    if (sequence->role == COLUMN && text_equal(name, "name")) {
        *out = value_string(sequence->name);
    } else if (sequence->role == COLUMN && text_equal(name, "data_type")) {
        *out = value_unavailable(jinja_arena(jinja), "the data_type of a result's column");
    }
    return true;
}

static bool sequence_items(Jinja *jinja, void *data, Values *out)
{
    (void)jinja;
    *out = ((const Sequence *)data)->values;
    return true;
}

static bool sequence_truth(void *data)
{
    return ((const Sequence *)data)->values.count > 0;
}

static bool sequence_equal(Jinja *jinja, void *data, Value other, bool *out)
{
    Arena *arena = jinja_arena(jinja);
    Values theirs = {0};
    *out = false;
    if (other.kind != VALUE_LIST && other.kind != VALUE_TUPLE && !value_data(other, &SEQUENCE)) {
        return true;
    }
    return value_items(jinja, other, &theirs) &&
           value_equal(jinja, tuple_of(arena, ((const Sequence *)data)->values), tuple_of(arena, theirs), out);
}

static bool print_sequence(Jinja *jinja, void *data, Text *out)
{
    enum {
        SHOWN = 5
    };
    static const char *const NAMES[] = {
        [ROW] = "Row", [ROWS] = "MappedSequence", [COLUMN] = "Column", [COLUMNS] = "MappedSequence"};
    const Sequence *sequence = data;
    text_addf(out, "<agate.%s: (", NAMES[sequence->role]);
    for (size_t i = 0; i < sequence->values.count && i < SHOWN; i++) {
        const char *text = NULL;
        if (!value_repr(jinja, sequence->values.items[i], &text)) {
            return false;
        }
        text_addf(out, "%s%s", i ? ", " : "", text);
    }
    text_add(out, sequence->values.count > SHOWN ? ", ...)>" : ")>");
    return true;
}

enum {
    ALL_VALUES,
    WITHOUT_NULLS,
    DISTINCT
};

static bool run_values(Jinja *jinja, const Call *call, Value *out)
{
    Arena *arena = jinja_arena(jinja);
    Values values = ((const Sequence *)call->data)->values;
    Value seen = value_set(arena);
    *out = value_tuple(arena);
    for (size_t i = 0; i < values.count; i++) {
        size_t before = seen.dict->count;
        if (call->variant == DISTINCT && !dict_put(jinja, seen, values.items[i], value_none())) {
            return false;
        }
        bool repeated = call->variant == DISTINCT && seen.dict->count == before;
        if (!repeated && (call->variant != WITHOUT_NULLS || values.items[i].kind != VALUE_NONE)) {
            list_add(arena, *out, values.items[i]);
        }
    }
    return true;
}

enum {
    KEYS,
    ITEMS,
    DICT
};

static bool run_named(Jinja *jinja, const Call *call, Value *out)
{
    Arena *arena = jinja_arena(jinja);
    const Sequence *sequence = call->data;
    if (!is_named(sequence)) {
        return call->variant == KEYS || jinja_fail(jinja, "the rows of a result have no names");
    }
    *out = call->variant == DICT ? value_dict(arena) : value_tuple(arena);
    for (size_t i = 0; i < sequence->values.count; i++) {
        Value pair[] = {value_string(sequence->table->names.items[i]), sequence->values.items[i]};
        if (call->variant == DICT) {
            dict_set(arena, *out, pair[0].string, pair[1]);
        } else {
            list_add(arena, *out, call->variant == KEYS ? pair[0] : tuple_of(arena, (Values){pair, 2, 2}));
        }
    }
    return true;
}

static const Native SEQUENCE_METHODS[] = {
    {"values", "", run_values, ALL_VALUES},
    {"values_without_nulls", "", run_values, WITHOUT_NULLS},
    {"values_distinct", "", run_values, DISTINCT},
    {"keys", "", run_named, KEYS},
    {"items", "", run_named, ITEMS},
    {"dict", "", run_named, DICT},
    {"get", "key default?", mapping_get, 0},
    {0},
};

static const ObjectType SEQUENCE = {.name = "agate sequence",
                                    .methods = SEQUENCE_METHODS,
                                    .attribute = sequence_attribute,
                                    .item = sequence_item,
                                    .iterate = sequence_items,
                                    .print = print_sequence,
                                    .truth = sequence_truth,
                                    .equal = sequence_equal};

/* ---- The table ---- */

static bool table_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    Arena *arena = jinja_arena(jinja);
    const Table *table = data;
    if (text_equal(name, "rows")) {
        *out = sequence_value(arena, (Sequence){table, ROWS, table->rows, NULL});
    } else if (text_equal(name, "column_names")) {
        *out = names_of(arena, table);
    } else if (text_equal(name, "column_types")) {
        *out = value_unavailable(arena, "the column_types of a result");
    } else if (text_equal(name, "columns")) {
        Sequence columns = {.table = table, .role = COLUMNS};
        for (size_t i = 0; i < table->names.count; i++) {
            LIST_PUSH(arena, &columns.values, column_at(arena, table, i));
        }
        *out = sequence_value(arena, columns);
    }
    return true;
}

static bool table_rows(Jinja *jinja, void *data, Values *out)
{
    (void)jinja;
    *out = ((const Table *)data)->rows;
    return true;
}

static bool table_truth(void *data)
{
    return ((const Table *)data)->rows.count > 0;
}

/* Printed by log() far more often than into SQL. */
static bool print_table(Jinja *jinja, void *data, Text *out)
{
    text_addf(out, "<agate.Table of %s>", strings_join(jinja_arena(jinja), ((const Table *)data)->names, ", "));
    return true;
}

static bool run_rename(Jinja *jinja, const Call *call, Value *out)
{
    Arena *arena = jinja_arena(jinja);
    const Table *from = call->data;
    Value given = call->args[0];
    Values names = {0};
    if (given.kind != VALUE_DICT && !value_items(jinja, given, &names)) {
        return false;
    }
    Table *table = ARENA_NEW(arena, Table);
    *table = (Table){.open = from->open, .query = from->query};
    for (size_t i = 0; i < from->names.count; i++) {
        const char *name = from->names.items[i];
        Value renamed = given.kind == VALUE_DICT ? dict_get(given, name)
                        : i < names.count        ? names.items[i]
                                                 : (Value){0};
        if (value_is_given(renamed) && !value_text(jinja, renamed, &name)) {
            return false;
        }
        add_name(arena, table, name);
    }
    for (size_t row = 0; row < from->rows.count; row++) {
        add_row(arena, table, row_values(from, row));
    }
    *out = value_object(arena, &TABLE, table);
    return true;
}

static const Native TABLE_METHODS[] = {
    {"rename", "column_names", run_rename, 0},
    {"print_table", "* **", run_silently, 0},
    {0},
};

static const ObjectType TABLE = {.name = "agate.Table",
                                 .methods = TABLE_METHODS,
                                 .attribute = table_attribute,
                                 .iterate = table_rows,
                                 .print = print_table,
                                 .truth = table_truth};
