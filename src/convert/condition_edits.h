/* The edits of a template that may give one of its conditions its fate. Only a rendering tells which one does. */
#ifndef CONVERT_CONDITION_EDITS_H
#define CONVERT_CONDITION_EDITS_H

#include "convert/conditions.h"

typedef struct ConditionEdits ConditionEdits;

/* A macro is `shared` with old-style models, so its edits hold only in a batch. */
ConditionEdits *condition_edits_start(Arena *arena, const Cutting *cutting, const Fate *fate, const char *code,
                                      bool shared);
/* The next few as whole texts, the neatest first; none at the end. All at once could fill the memory. */
Strings condition_edits_next(Arena *arena, ConditionEdits *edits);
/* An AND that follows a guarded WHERE becomes the WHERE, for the guard that is about to go. */
const char *promote_after_guard(Arena *arena, const Lexicon *lexicon, const char *code, size_t guard);

#endif
