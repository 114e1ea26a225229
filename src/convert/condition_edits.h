/* The edits of a template that may give one of its conditions its fate. Only a rendering tells which one does. */
#ifndef CONVERT_CONDITION_EDITS_H
#define CONVERT_CONDITION_EDITS_H

#include "convert/conditions.h"

/* Whole texts, the neatest first. A macro is `shared` with old-style models, so its edits hold only in a batch. */
Strings condition_edits(const Cutting *cutting, const Fate *fate, const char *code, bool shared);
/* An AND that follows a guarded WHERE becomes the WHERE, for the guard that is about to go. */
const char *promote_after_guard(Arena *arena, const Lexicon *lexicon, const char *code, size_t guard);

#endif
