/* A model's drills, in the words that every format for people shares. */
#ifndef REPORTS_DRILLS_H
#define REPORTS_DRILLS_H

#include "verdict/record.h"

#define ADVICE_HEADING "what to do"
#define DRILLS_LEAD "What each version survives:"

/* The drills in which the rewrite survives less. */
size_t count_shortfalls(const ModelReport *model);
size_t count_models_behind(const Report *report);
/* Whether the replayed tables are equal, and a drill alone makes the model different. */
bool differs_only_in_drill(const ModelReport *model);

/* "the rewrite survives less in 2 of 7 drills" */
const char *phrase_drills(Arena *arena, const ModelReport *model);
/* A row for each drill that was played. */
EvidenceTable table_of_drills(Arena *arena, const ModelReport *model);
/* The same for every model, those that survive less first. */
EvidenceTable table_of_all_drills(Arena *arena, const Report *report);
/* A sentence for each reason that something was not drilled. */
Strings phrase_drill_gaps(Arena *arena, const ModelReport *model);

#endif
