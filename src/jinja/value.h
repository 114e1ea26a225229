/* The values of a template, which behave as Python's do. A Value is small and is passed by value. Lists, dicts and
 * sets are shared by reference and a template may change them, so each render makes its own. */
#ifndef JINJA_VALUE_H
#define JINJA_VALUE_H

#include "base/instant.h"
#include "base/text.h"

#include <jansson.h>

/* The state of one render; see jinja.h. A function that takes one and returns false has filled its Error. */
typedef struct Jinja Jinja;

typedef enum {
    VALUE_ABSENT, /* the zeroed Value: an argument left out, a name not found. Templates never see it. */
    VALUE_UNDEFINED,
    VALUE_NONE,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_FLOAT,
    VALUE_DECIMAL,
    VALUE_STRING,
    VALUE_LIST,
    VALUE_TUPLE,
    VALUE_DICT,
    VALUE_SET,
    VALUE_OBJECT, /* also functions and macros */
} ValueKind;

typedef struct Value {
    ValueKind kind : 8;
    bool markup : 1; /* a string that `escape` leaves alone */
    uint32_t length; /* STRING, DECIMAL: bytes */
    union {
        int64_t integer; /* INT, and BOOL as 0 or 1 */
        double real;
        const char *string;  /* STRING, DECIMAL: ends at its only NUL. UNDEFINED: the message for using it. */
        struct Values *list; /* LIST, TUPLE */
        struct Dict *dict;   /* DICT, SET */
        const struct Object *object;
    };
} Value;

typedef struct Values {
    Value *items;
    size_t count;
    size_t capacity;
} Values;

typedef struct {
    Value key;
    Value value;
} DictEntry;

/* Entries stand in the order of insertion. Read them freely; change them through the functions below. */
typedef struct Dict {
    DictEntry *items;
    size_t count;
    size_t capacity;
    uint32_t *slots;
    size_t slot_count;
} Dict;

/* ---- Making values. Strings are borrowed, and must outlive the render. ---- */

Value value_none(void);
Value value_bool(bool truth);
Value value_int(int64_t integer);
Value value_float(double real);
/* NULL gives None. */
Value value_string(const char *string);
/* A copy of `length` bytes. */
Value value_substring(Arena *arena, const char *start, size_t length);
/* Python's Decimal, from text such as "12.50" or "-1E+3". Anything else gives the text as a string. */
Value value_decimal(Arena *arena, const char *text);
/* `complaint` is the error for any use but printing, testing and looping, such as "'x' is undefined". */
Value value_undefined(const char *complaint);
/* These are empty. list_add fills a tuple too, and dict_put with None a set. */
Value value_list(Arena *arena);
Value value_tuple(Arena *arena);
Value value_dict(Arena *arena);
Value value_set(Arena *arena);
Value value_strings(Arena *arena, Strings strings);
/* An iterator, as from Python's zip: it is always true, has no length, and gives its items once. */
Value value_iterator(Arena *arena, Values items);
/* A datetime.datetime, in pytz.UTC or naive; a datetime.date; a datetime.timedelta. */
Value value_datetime(Arena *arena, Instant instant, bool in_utc);
/* An aware datetime at a fixed offset, in microseconds east of UTC. */
Value value_datetime_at_offset(Arena *arena, Instant wall, int64_t offset);
Value value_date(Arena *arena, Instant instant);
Value value_timedelta(Arena *arena, int64_t duration);
/* A deep copy that borrows the strings. NULL gives None. */
Value value_from_json(Arena *arena, const json_t *json);

void list_add(Arena *arena, Value list, Value item);
/* ABSENT where there is no such key. */
Value dict_get(Value dict, const char *key);
void dict_set(Arena *arena, Value dict, const char *key, Value value);
/* The same for any key. One that Python cannot hash is an error. */
MUST_CHECK bool dict_find(Jinja *jinja, Value dict, Value key, Value *out);
MUST_CHECK bool dict_put(Jinja *jinja, Value dict, Value key, Value value);

/* ---- Reading values ---- */

/* Neither ABSENT, UNDEFINED nor None. */
bool value_is_given(Value value);
/* Python's bool(); ABSENT is false. */
bool value_truth(Value value);
/* "str", "int", "NoneType", ... */
NEVER_NULL const char *value_type_name(Value value);
/* str() and repr(). Undefined prints as nothing. */
MUST_CHECK bool value_text(Jinja *jinja, Value value, const char **out);
MUST_CHECK bool value_repr(Jinja *jinja, Value value, const char **out);
/* These fail, naming `what`, on a value of another type. */
MUST_CHECK bool value_need_string(Jinja *jinja, Value value, const char *what, const char **out);
MUST_CHECK bool value_need_int(Jinja *jinja, Value value, const char *what, int64_t *out);
/* What a for loop would visit. Do not change the items: they may be the list's own. */
MUST_CHECK bool value_items(Jinja *jinja, Value value, Values *out);
MUST_CHECK bool value_equal(Jinja *jinja, Value a, Value b, bool *out);
/* Python's <, which fails for values that have no order. */
MUST_CHECK bool value_less(Jinja *jinja, Value a, Value b, bool *out);
/* `value.name` and `value[key]`, as in a template: UNDEFINED where there is none. */
MUST_CHECK bool value_attribute(Jinja *jinja, Value value, const char *name, Value *out);
MUST_CHECK bool value_item(Jinja *jinja, Value value, Value key, Value *out);
/* The render's arena owns the result: keep it longer with json_incref. Undefined gives null, a Decimal a number, and
 * an object its text. */
MUST_CHECK bool value_to_json(Jinja *jinja, Value value, json_t **out);
/* Python's json.dumps. `indent` is negative for one line. */
MUST_CHECK bool value_dump_json(Jinja *jinja, Value value, bool sort_keys, int indent, const char **out);
/* Python's ast.literal_eval: "True", "1.5", "['a', None]". ABSENT where the text is no literal. */
Value value_read_literal(Jinja *jinja, const char *text);

/* ---- Functions written in C ---- */

typedef struct {
    Values positional;
    Value keywords; /* a dict, or ABSENT */
} CallArguments;

enum {
    NATIVE_PARAMETER_LIMIT = 10
};

/* Arguments bound to a Native's parameters. */
typedef struct {
    Value self;                         /* a method's object, or a filter's input */
    void *data;                         /* the object's data for its methods; else as given to value_function */
    const char *name;                   /* the Native's */
    int variant;                        /* the Native's */
    Value args[NATIVE_PARAMETER_LIMIT]; /* in the order of `parameters`; ABSENT where left out */
    CallArguments rest;                 /* what * and ** took; with **, `keywords` is always a dict */
} Call;

/* A table of these ends with a zeroed row. For example {"var", "name default?", run_var}. */
typedef struct {
    const char *name;
    /* Names parted by spaces. "name?" is optional, "*" takes further positional arguments, "**" further keywords
     * (among them the `caller` of a call block). Names after "*" are keywords only. */
    const char *parameters;
    /* *out is None to begin with. */
    bool (*run)(Jinja *jinja, const Call *call, Value *out);
    int variant; /* lets rows share a function */
} Native;

/* The row of that name, or NULL. */
const Native *native_find(const Native *table, const char *name);
Value value_function(Arena *arena, const Native *native, void *data);
/* Binds the arguments and runs it, as for an ObjectType's `call`. */
MUST_CHECK bool native_call(Jinja *jinja, const Native *native, Value self, void *data, const CallArguments *arguments,
                            Value *out);
/* Calls a function, a macro or a callable object. `arguments` may be NULL. */
MUST_CHECK bool value_call(Jinja *jinja, Value callee, const CallArguments *arguments, Value *out);

/* ---- Objects written in C ---- */

typedef enum {
    ARITHMETIC_ADD,
    ARITHMETIC_SUBTRACT,
    ARITHMETIC_MULTIPLY,
    ARITHMETIC_DIVIDE,
    ARITHMETIC_FLOOR_DIVIDE,
    ARITHMETIC_MODULO,
    ARITHMETIC_POWER,
} Arithmetic;

/* All but the name is optional. A hook that has no answer leaves *out ABSENT and returns true. As in Jinja, `a.b`
 * tries methods, `attribute`, then `item`; `a['b']` tries `item` first. */
typedef struct {
    const char *name;
    const Native *methods;
    bool (*attribute)(Jinja *jinja, void *data, const char *name, Value *out);
    bool (*item)(Jinja *jinja, void *data, Value key, Value *out);
    bool (*call)(Jinja *jinja, void *data, const CallArguments *arguments, Value *out);
    /* Also gives `length`, `in`, slices, and items by number where `item` has no answer. */
    bool (*iterate)(Jinja *jinja, void *data, Values *out);
    /* str(). Without it and `repr`, printing the object is an error. */
    bool (*print)(Jinja *jinja, void *data, Text *out);
    bool (*repr)(Jinja *jinja, void *data, Text *out); /* inside a list; default: `print` */
    bool (*truth)(void *data);                         /* default: true */
    /* Against a value of any type. Default: the same type and data. */
    bool (*equal)(Jinja *jinja, void *data, Value other, bool *out);
    /* *out is an INT: negative, zero or positive. */
    bool (*order)(Jinja *jinja, void *data, Value other, Value *out);
    /* The object is `left`, `right` or both. */
    bool (*arithmetic)(Jinja *jinja, Arithmetic operation, Value left, Value right, Value *out);
    /* format(object, spec) for a spec that is not empty. */
    bool (*format)(Jinja *jinja, void *data, const char *spec, Text *out);
    bool is_mapping; /* `iterate` gives the keys and `item` their values */
    /* It stands for a value that cannot be known. A slice or conversion of it is the object itself, and so is the
     * result of a native function that needs it to be a string or a number. */
    bool unknown;
} ObjectType;

typedef struct Object {
    const ObjectType *type;
    void *data;
} Object;

Value value_object(Arena *arena, const ObjectType *type, void *data);
/* The data of an object of this type, else NULL. */
void *value_data(Value value, const ObjectType *type);

#endif
