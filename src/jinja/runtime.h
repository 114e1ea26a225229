/* What the files of this directory share about values and the state of a render. */
#ifndef JINJA_RUNTIME_H
#define JINJA_RUNTIME_H

#include "jinja/jinja.h"

struct Jinja {
    Arena *arena;
    Error *err;
    JinjaHost host;
    Value globals;  /* a dict of those set or asked for so far */
    Value patterns; /* a dict of the regular expressions compiled so far, or ABSENT */
    const char *file;
    int line;
    size_t steps;
    size_t arena_start;
    int depth;           /* of statements and expressions under way */
    int container_depth; /* of a walk through containers */
    int call_depth;      /* of macros, call blocks and recursive loops */
    int macro_depth;     /* of macros alone */
    bool returning;      /* the failure that is unwinding is a `return` */
    Value returned;
    Value obstacle; /* the unknown value that caused the failure that is unwinding, or ABSENT */
};

/* ---- state.c: limits ---- */

/* Counts work, and checks memory and signals. */
MUST_CHECK bool jinja_spend(Jinja *jinja, size_t steps);
/* Counts one pass over a string; nothing for other values. */
MUST_CHECK bool jinja_spend_on(Jinja *jinja, Value value);
MUST_CHECK bool jinja_fits_text(Jinja *jinja, size_t bytes);
MUST_CHECK bool jinja_fits_list(Jinja *jinja, size_t count);
/* Enters a container. Pair it with jinja_ascend, which hands `ok` back. */
MUST_CHECK bool jinja_descend(Jinja *jinja);
bool jinja_ascend(Jinja *jinja, bool ok);
/* Gives a failure the current file and line where it has none, and hands `ok` back. */
bool jinja_locate(Jinja *jinja, bool ok);
/* Fails with the complaint of an undefined value. */
MUST_CHECK bool value_need_defined(Jinja *jinja, Value value);

/* ---- value.c ---- */

bool value_is_integer(Value value); /* INT or BOOL */
bool value_is_number(Value value);
bool value_is_sequence(Value value); /* LIST or TUPLE */
bool value_is_mapping(Value value);
bool value_is_unknown(Value value);
double value_real(Value number);
MUST_CHECK bool value_need_real(Jinja *jinja, Value value, const char *what, double *out);
/* These leave *out as it is for an argument that is left out or None. */
MUST_CHECK bool optional_int(Jinja *jinja, Value value, const char *what, int64_t *out);
MUST_CHECK bool optional_string(Jinja *jinja, Value value, const char *what, const char **out);
Value value_or(Value value, Value fallback); /* where it is ABSENT */
/* The finished text as a string, within the limit. */
MUST_CHECK bool value_of_text(Jinja *jinja, const Text *text, Value *out);
/* A LIST or TUPLE with its own copy of the items. */
Value value_sequence(Arena *arena, ValueKind kind, const Value *items, size_t count);
Value value_pair(Arena *arena, Value first, Value second);
/* list_add within the limits. */
MUST_CHECK bool list_append(Jinja *jinja, Value list, Value item);

/* ---- dict.c ---- */

void dict_remove_at(Arena *arena, Value dict, size_t index);
/* *out is ABSENT where there was no such key. */
MUST_CHECK bool dict_remove(Jinja *jinja, Value dict, Value key, Value *out);
/* Python's dict.update, from a mapping or from pairs. */
MUST_CHECK bool dict_update(Jinja *jinja, Value dict, Value source);

/* ---- iterate.c ---- */

/* A walk that sees what is added to a list on the way, and takes from a generator only what it needs. */
typedef struct {
    const Values *items;
    size_t index;
    struct Generator *generator;
} Cursor;

/* *out is ABSENT at the end. */
typedef bool GeneratorStep(Jinja *jinja, void *state, Value *out);

Value value_generator(Arena *arena, GeneratorStep *step, void *state);
bool value_is_generator(Value value);
bool value_is_iterable(Value value);
MUST_CHECK bool cursor_open(Jinja *jinja, Value value, Cursor *out);
MUST_CHECK bool cursor_next(Jinja *jinja, Cursor *cursor, Value *out);
MUST_CHECK bool value_length(Jinja *jinja, Value value, size_t *out);
/* Python's list(). */
MUST_CHECK bool value_to_list(Jinja *jinja, Value value, Value *out);
/* The (key, value) tuples of a mapping, as a list. */
MUST_CHECK bool value_pairs(Jinja *jinja, Value mapping, Value *out);

/* ---- order.c ---- */

typedef enum {
    COMPARISON_EQUAL,
    COMPARISON_NOT_EQUAL,
    COMPARISON_LESS,
    COMPARISON_LESS_OR_EQUAL,
    COMPARISON_GREATER,
    COMPARISON_GREATER_OR_EQUAL,
    COMPARISON_IN,
    COMPARISON_NOT_IN,
} Comparison;

MUST_CHECK bool value_compare(Jinja *jinja, Comparison comparison, Value a, Value b, bool *out);
/* Sorts the entries' values by their keys, and keeps equal ones in order. */
MUST_CHECK bool entries_sort(Jinja *jinja, DictEntry *entries, size_t count, bool reverse);

/* ---- access.c ---- */

/* Methods and attributes alone, or ABSENT. */
MUST_CHECK bool value_own_attribute(Jinja *jinja, Value value, const char *name, Value *out);
/* `value[start:stop:step]`; a bound may be ABSENT. */
MUST_CHECK bool value_slice(Jinja *jinja, Value value, const Value bounds[3], Value *out);

/* ---- call.c ---- */

Value value_method(Arena *arena, const Native *native, Value self, void *data);
bool value_is_callable(Value value);
MUST_CHECK bool value_call_with(Jinja *jinja, Value callee, Value argument, Value *out);
/* The `run` of a row for something that Python has and this implementation lacks. As a method, it fails as soon as
 * it is looked up, so the row may also stand for an attribute, which would otherwise print as nothing. */
bool native_unsupported(Jinja *jinja, const Call *call, Value *out);

/* ---- print.c ---- */

MUST_CHECK bool text_add_value(Jinja *jinja, Text *text, Value value);
MUST_CHECK bool text_add_repr(Jinja *jinja, Text *text, Value value);
/* `count` copies, none where that is negative. */
MUST_CHECK bool text_add_copies(Jinja *jinja, Text *text, const char *piece, int64_t count);
void text_add_real(Text *text, double real);
/* str(), which keeps a string as it is. */
MUST_CHECK bool value_to_string(Jinja *jinja, Value value, Value *out);
/* MarkupSafe's escape. */
MUST_CHECK bool value_escape(Jinja *jinja, Value value, Value *out);

/* ---- arithmetic.c, format.c, json.c ---- */

MUST_CHECK bool value_arithmetic(Jinja *jinja, Arithmetic operation, Value left, Value right, Value *out);
/* Joins strings with no room to spare: a loop that appends to a string leaves every earlier copy in the arena. */
MUST_CHECK bool strings_concatenate(Jinja *jinja, const Value *strings, size_t count, Value *out);
MUST_CHECK bool value_negate(Jinja *jinja, Value value, Value *out);
/* Cuts the fraction off. */
MUST_CHECK bool real_to_int(Jinja *jinja, double real, Value *out);
MUST_CHECK bool jinja_overflow(Jinja *jinja);
/* `format % arguments` and `format.format(...)`. */
MUST_CHECK bool format_percent(Jinja *jinja, const char *format, Value arguments, Value *out);
MUST_CHECK bool format_braces(Jinja *jinja, const char *format, const CallArguments *arguments, Value *out);

/* ---- Tables of methods ---- */

extern const Native string_methods[], string_search_methods[];
extern const Native list_methods[], tuple_methods[], dict_methods[], set_methods[], number_methods[];
/* Calls a method of str that exists. */
MUST_CHECK bool string_call(Jinja *jinja, Value string, const char *method, const Value *arguments, size_t count,
                            Value *out);
/* The dict, where the value is its keys(); else the value. */
Value dict_behind_keys(Value value);
MUST_CHECK bool set_difference(Jinja *jinja, Value set, Value other, Value *out);

#endif
