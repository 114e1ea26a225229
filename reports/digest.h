/* What several models come to, with each reason once. The words are raw, like the report's own strings. */
#ifndef REPORTS_DIGEST_H
#define REPORTS_DIGEST_H

#include "reports/phrases.h"
#include "verdict/blame.h"

enum {
    LISTED_MODELS = 12 /* with more, those that pass are only counted */
};

/* Findings of several models that say the same. */
typedef struct {
    Finding finding; /* the first model's */
    Models models;
    Strings heirs;
} SharedFinding;
typedef LIST(SharedFinding) SharedFindings;

typedef struct {
    const char *text;
    Models models;
} SharedText;
typedef LIST(SharedText) SharedTexts;

typedef struct {
    Blame blame;
    SharedFindings faults;   /* that fail, and are not inherited; parents first */
    SharedFindings warnings; /* and accepted errors */
    SharedTexts scopes;
} Digest;

Digest digest_of(Arena *arena, const Report *report);

/* "fct_events", or "a, b and 7 more" */
const char *phrase_models(Arena *arena, Models models);
/* "fct_events is at fault, and 2 models inherit that." NULL where none inherits. */
const char *phrase_blame(Arena *arena, const Digest *digest);
/* "It also changes daily_totals." NULL where there are none. */
const char *phrase_heirs(Arena *arena, const SharedFinding *shared);
/* Its message, which says whose it is where there are several. */
const char *phrase_shared_message(Arena *arena, const SharedFinding *shared);
/* A model's outcome, and from which models it inherits that. */
const char *phrase_outcome_with_origin(Arena *arena, const Digest *digest, const ModelReport *model);

#endif
