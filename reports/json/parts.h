/* The pieces of the JSON report. */
#ifndef REPORTS_JSON_PARTS_H
#define REPORTS_JSON_PARTS_H

#include "verdict/record.h"

#include <jansson.h>

/* values.c. Users' text is cleaned; the report's own words and dates go out as they are. NULL gives null. */
json_t *as_text(Arena *arena, const char *string);
json_t *as_word(const char *string);
json_t *as_texts(Arena *arena, Strings strings);
json_t *as_number(double real);
void put(json_t *object, const char *key, json_t *adopted);
void put_count(json_t *object, const char *key, int64_t count);
void put_if_any(Arena *arena, json_t *object, const char *key, const char *string);
json_t *put_array(json_t *object, const char *key);
json_t *put_object(json_t *object, const char *key);
json_t *append_object(json_t *array);
void put_facts(Arena *arena, json_t *object, Facts facts);
void append_table(Arena *arena, json_t *array, const EvidenceTable *table);
void put_finding(Arena *arena, json_t *object, const ModelReport *model, const Finding *finding);

/* moves.c: for one model, and for the whole command; of `migrate`, and of `audit`. */
void put_move(Arena *arena, json_t *object, const ModelReport *model);
void put_migration(Arena *arena, json_t *root, const MigrationRecord *migration);
void put_effort(Arena *arena, json_t *object, const ModelReport *model);
void put_plan(Arena *arena, json_t *object, const Report *report);

#endif
