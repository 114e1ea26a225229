#include "checks/column_settings.h"

CompareOptions column_settings_within(Arena *arena, CompareOptions given, Columns columns)
{
    CompareOptions options = given;
    options.ignored = (Strings){0};
    options.tolerances.count = options.tolerances.capacity = 0;
    options.tolerances.items = NULL;
    for (size_t i = 0; i < given.ignored.count; i++) {
        if (columns_find(columns, given.ignored.items[i])) {
            LIST_PUSH(arena, &options.ignored, given.ignored.items[i]);
        }
    }
    for (size_t i = 0; i < given.tolerances.count; i++) {
        if (columns_find(columns, given.tolerances.items[i].column)) {
            LIST_PUSH(arena, &options.tolerances, given.tolerances.items[i]);
        }
    }
    return options;
}
