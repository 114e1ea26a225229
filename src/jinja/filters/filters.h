/* Jinja's standard filters and tests. */
#ifndef JINJA_FILTERS_H
#define JINJA_FILTERS_H

#include "jinja/runtime.h"

MUST_CHECK bool filter_apply(Jinja *jinja, const char *name, Value input, const CallArguments *arguments, Value *out);
MUST_CHECK bool test_apply(Jinja *jinja, const char *name, Value input, const CallArguments *arguments, Value *out);
/* Follows a filter's `attribute` argument, such as "config.tags.0". Without one, gives the item. */
MUST_CHECK bool follow_attribute(Jinja *jinja, Value item, Value attribute, Value fallback, Value *out);

extern const Native text_filters[], layout_filters[], number_filters[], sequence_filters[], ordering_filters[],
    standard_tests[];
bool filter_exists(const Jinja *jinja, const char *name);

#endif
