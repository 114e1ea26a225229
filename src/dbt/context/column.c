#include "dbt/context/column.h"

#include "dbt/context/relation.h"

#include <string.h>

typedef struct {
    const char *name;
    const char *dtype;
    Value char_size; /* these three are INT or None */
    Value precision;
    Value scale;
} DbtColumn;

typedef enum {
    STRING,
    INTEGER,
    FLOAT,
    NUMERIC,
    NUMBER
} Family;

static const ObjectType COLUMN;

static bool is_of(const Scope *scope, const DbtColumn *column, Family family)
{
    static const char *const TYPES[] = {
        [STRING] = "text,character varying,character,varchar,string",
        [INTEGER] =
            "smallint,integer,bigint,int,int2,int4,int8,int64,tinyint,hugeint,utinyint,usmallint,uinteger,ubigint",
        [FLOAT] = "real,float,float4,float8,float64,double,double precision",
        [NUMERIC] = "numeric,decimal,number",
    };
    if (family == NUMBER) {
        return is_of(scope, column, INTEGER) || is_of(scope, column, FLOAT) || is_of(scope, column, NUMERIC);
    }
    return strings_contain_folded(strings_split(scope->arena, TYPES[family], ','), column->dtype);
}

static Value wrap(const Scope *scope, DbtColumn column)
{
    DbtColumn *copy = ARENA_NEW(scope->arena, DbtColumn);
    *copy = column;
    return value_object(scope->arena, &COLUMN, copy);
}

static DbtColumn plain_column(const char *name, const char *dtype)
{
    return (DbtColumn){name, dtype, value_none(), value_none(), value_none()};
}

static DbtColumn described(Arena *arena, const char *name, const char *type)
{
    DbtColumn column = plain_column(name, type);
    const char *open = strchr(type, '(');
    const char *close = open ? strchr(open, ')') : NULL;
    if (!close || strchr(close, '[')) {
        return column;
    }
    Strings sizes = strings_split(arena, arena_strndup(arena, open + 1, (size_t)(close - open - 1)), ',');
    int64_t numbers[2] = {0};
    if (!sizes.count || sizes.count > 2 || !text_to_integer(sizes.items[0], &numbers[0]) ||
        (sizes.count == 2 && !text_to_integer(sizes.items[1], &numbers[1]))) {
        return column;
    }
    column.dtype = arena_printf(arena, "%.*s%s", (int)(open - type), type, close + 1);
    if (sizes.count == 1) {
        column.char_size = value_int(numbers[0]);
    } else {
        column.precision = value_int(numbers[0]);
        column.scale = value_int(numbers[1]);
    }
    return column;
}

static const ColumnRules *rules(const Scope *scope)
{
    return &scope_adapter(scope)->column;
}

Value column_value(Scope *scope, const char *name, const char *type)
{
    return wrap(scope, rules(scope)->dtype_is_whole ? plain_column(name, type) : described(scope->arena, name, type));
}

static const char *translate(const Scope *scope, const char *type)
{
    const char *label = synonym_of(rules(scope)->labels, text_lower(scope->arena, type));
    return label ? label : type;
}

static int64_t string_size(const Scope *scope, const DbtColumn *column)
{
    if (column->char_size.kind == VALUE_INT && !text_equal(column->dtype, "text")) {
        return column->char_size.integer;
    }
    return rules(scope)->string_size;
}

static const char *string_type(const Scope *scope, int64_t size)
{
    const char *name = rules(scope)->string_name;
    return name && size == rules(scope)->string_size
               ? name
               : arena_printf(scope->arena, "%s(%lld)", name ? name : "character varying", (long long)size);
}

static const char *numeric_type(const Scope *scope, const char *dtype, Value precision, Value scale)
{
    dtype = rules(scope)->numeric_name ? rules(scope)->numeric_name : dtype;
    if (precision.kind != VALUE_INT || scale.kind != VALUE_INT || rules(scope)->numeric_is_unsized) {
        return dtype;
    }
    return arena_printf(scope->arena, "%s(%lld,%lld)", dtype, (long long)precision.integer, (long long)scale.integer);
}

static const char *data_type(const Scope *scope, const DbtColumn *column)
{
    bool unsized = text_equal_folded(column->dtype, "text") ||
                   (text_equal_folded(column->dtype, "character varying") && column->char_size.kind != VALUE_INT);
    if (rules(scope)->data_type_is_dtype || (unsized && rules(scope)->keeps_unsized_text)) {
        return column->dtype;
    }
    if (is_of(scope, column, STRING)) {
        return string_type(scope, string_size(scope, column));
    }
    return is_of(scope, column, NUMERIC) ? numeric_type(scope, column->dtype, column->precision, column->scale)
                                         : column->dtype;
}

static bool column_attribute(Jinja *jinja, void *data, const char *name, Value *out)
{
    const Scope *scope = scope_in(jinja);
    const DbtColumn *column = data;
    if (text_equal(name, "name") || text_equal(name, "column")) {
        *out = value_string(column->name);
    } else if (text_equal(name, "quoted")) {
        *out = value_string(quoted_name(scope, column->name));
    } else if (text_equal(name, "dtype")) {
        *out = value_string(column->dtype);
    } else if (text_equal(name, "data_type") || text_equal(name, "expanded_data_type")) {
        *out = value_string(data_type(scope, column));
    } else if (text_equal(name, "char_size")) {
        *out = column->char_size;
    } else if (text_equal(name, "numeric_precision")) {
        *out = column->precision;
    } else if (text_equal(name, "numeric_scale")) {
        *out = column->scale;
    } else if ((text_equal(name, "fields") || text_equal(name, "mode")) && rules(scope)->has_fields) {
        *out = value_unavailable(scope->arena, arena_printf(scope->arena, "the nested fields and mode of a %s column",
                                                            scope_adapter(scope)->title));
    }
    return true;
}

static bool print_column(Jinja *jinja, void *data, Text *out)
{
    const DbtColumn *column = data;
    text_addf(out, "<Column %s (%s)>", column->name, data_type(scope_in(jinja), column));
    return true;
}

static bool column_equal(Jinja *jinja, void *data, Value other, bool *out)
{
    const DbtColumn *one = data;
    const DbtColumn *two = value_data(other, &COLUMN);
    *out = two && text_equal(one->name, two->name) &&
           text_equal(data_type(scope_in(jinja), one), data_type(scope_in(jinja), two));
    return true;
}

static bool run_is(Jinja *jinja, const Call *call, Value *out)
{
    *out = value_bool(is_of(scope_in(jinja), call->data, (Family)call->variant));
    return true;
}

static bool run_string_size(Jinja *jinja, const Call *call, Value *out)
{
    *out = value_int(string_size(scope_in(jinja), call->data));
    return is_of(scope_in(jinja), call->data, STRING) || jinja_fail(jinja, "string_size() needs a column of text");
}

static bool run_can_expand_to(Jinja *jinja, const Call *call, Value *out)
{
    const Scope *scope = scope_in(jinja);
    const DbtColumn *other = value_data(call->args[0], &COLUMN);
    *out = value_bool(other && is_of(scope, call->data, STRING) && is_of(scope, other, STRING) &&
                      string_size(scope, other) > string_size(scope, call->data));
    return true;
}

static bool run_literal(Jinja *jinja, const Call *call, Value *out)
{
    const Scope *scope = scope_in(jinja);
    const char *value = NULL;
    if (!value_text(jinja, call->args[0], &value)) {
        return false;
    }
    const char *type = data_type(scope, call->data);
    *out = value_string(rules(scope)->data_type_is_dtype ? arena_printf(scope->arena, "cast(%s as %s)", value, type)
                                                         : arena_printf(scope->arena, "%s::%s", value, type));
    return true;
}

static const Native COLUMN_METHODS[] = {
    {"is_string", "", run_is, STRING},
    {"is_integer", "", run_is, INTEGER},
    {"is_float", "", run_is, FLOAT},
    {"is_numeric", "", run_is, NUMERIC},
    {"is_number", "", run_is, NUMBER},
    {"string_size", "", run_string_size, 0},
    {"can_expand_to", "other_column", run_can_expand_to, 0},
    {"literal", "value", run_literal, 0},
    {0},
};

static const ObjectType COLUMN = {.name = "Column",
                                  .methods = COLUMN_METHODS,
                                  .attribute = column_attribute,
                                  .print = print_column,
                                  .equal = column_equal};

/* ---- api.Column ---- */

enum {
    CONSTRUCT,
    CREATE,
    FROM_DESCRIPTION
};

static bool run_make(Jinja *jinja, const Call *call, Value *out)
{
    const Scope *scope = scope_in(jinja);
    const char *name = NULL;
    const char *type = NULL;
    if (!value_text(jinja, call->args[0], &name) || !value_text(jinja, call->args[1], &type)) {
        return false;
    }
    DbtColumn column = call->variant == FROM_DESCRIPTION
                           ? described(scope->arena, name, type)
                           : plain_column(name, call->variant == CREATE ? translate(scope, type) : type);
    Value *sizes[] = {&column.char_size, &column.precision, &column.scale};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        *sizes[i] = value_is_given(call->args[i + 2]) ? call->args[i + 2] : *sizes[i];
    }
    *out = wrap(scope, column);
    return true;
}

static bool call_class(Jinja *jinja, void *data, const CallArguments *arguments, Value *out)
{
    static const Native NEW = {"Column", "column dtype char_size? numeric_precision? numeric_scale?", run_make,
                               CONSTRUCT};
    return native_call(jinja, &NEW, (Value){0}, data, arguments, out);
}

static bool run_type(Jinja *jinja, const Call *call, Value *out)
{
    const char *type = NULL;
    if (!value_need_string(jinja, call->args[0], "a type", &type)) {
        return false;
    }
    const Scope *scope = scope_in(jinja);
    *out =
        value_string(call->variant ? numeric_type(scope, type, call->args[1], call->args[2]) : translate(scope, type));
    return true;
}

static bool run_string_type(Jinja *jinja, const Call *call, Value *out)
{
    int64_t size = 0;
    bool ok = value_need_int(jinja, call->args[0], "a size", &size);
    *out = value_string(string_type(scope_in(jinja), size));
    return ok;
}

Value column_class(Scope *scope)
{
    static const Native METHODS[] = {
        {"create", "name label_or_dtype", run_make, CREATE},
        {"from_description", "name raw_data_type", run_make, FROM_DESCRIPTION},
        {"translate_type", "dtype", run_type, 0},
        {"numeric_type", "dtype precision scale", run_type, 1},
        {"string_type", "size", run_string_type, 0},
        {0},
    };
    static const ObjectType TYPE = {.name = "api.Column", .methods = METHODS, .call = call_class};
    return value_object(scope->arena, &TYPE, scope);
}
