#include "jinja/modules/modules.h"

Value module_of_functions(Arena *arena, const Native *functions)
{
    Value module = value_dict(arena);
    for (; functions->name; functions++) {
        dict_set(arena, module, functions->name, value_function(arena, functions, NULL));
    }
    return module;
}

Value jinja_module(Arena *arena, const char *name)
{
    static const struct {
        const char *name;
        Value (*make)(Arena *arena);
    } modules[] = {
        {"datetime", module_datetime}, {"pytz", module_pytz}, {"re", module_re}, {"itertools", module_itertools}};
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        if (text_equal(modules[i].name, name)) {
            return modules[i].make(arena);
        }
    }
    return (Value){0};
}
