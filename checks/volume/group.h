/* The names of one set of values under --by. */
#ifndef CHECKS_VOLUME_GROUP_H
#define CHECKS_VOLUME_GROUP_H

#include "base/text.h"

/* All NULL without --by. */
typedef struct {
    const char *key;    /* north, 'a, b', NULL: no two groups have the same */
    const char *value;  /* that of a single column as it is, so perhaps NULL; else the key */
    const char *phrase; /* shop north, channel web */
} Group;

/* `values` has one for each column, which may be NULL. Secrets are masked, and *masked counts the values that held
 * one, to tell them apart. */
Group group_of(Arena *arena, Strings columns, Strings values, size_t *masked);

#endif
