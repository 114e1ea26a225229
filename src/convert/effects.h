/* Holds a project that was loaded with some drafts against what those meant. YAML anchors, versions and shared macros
 * can make an edit reach further than it looks. */
#ifndef CONVERT_EFFECTS_H
#define CONVERT_EFFECTS_H

#include "convert/convert.h"
#include "convert/cutting.h"

/* A model that was converted. */
typedef struct {
    const char *id;
    const char *fingerprint;
} Drafted;

typedef struct {
    const ConversionRequest *request;
    const Project *before;
    const Project *after;
    GivenTimes given;
    LIST(Drafted) drafted;
} Effects;

MUST_CHECK bool effects_check(const Effects *effects, Error *err);

#endif
