/* Where dbt would put its filter in a microbatch model: around each ref or source that is printed without .render(),
 * whether or not that is after FROM. */
#ifndef MODEL_CUT_NAMES_H
#define MODEL_CUT_NAMES_H

#include "model/reading.h"

typedef enum {
    NAMED_AS_TABLE,
    NAMED_IN_QUERY, /* of run_query or a statement */
    NAMED_IN_TEXT,  /* inside a string, or before a column: the filter breaks the SQL there */
} Naming;

typedef struct {
    const Node *node;
    Naming naming;
    const FromItem *item; /* of NAMED_AS_TABLE */
    size_t position;      /* the token, or the byte of all the queries; .render() elsewhere leaves it alone */
} CutName;
typedef LIST(CutName) CutNames;

/* Those in comments are left out. An input with no event_time is listed too. */
CutNames reading_cut_names(const Reading *reading);
/* The inputs that the model's hooks print. A hook runs inside the first or the last batch, so dbt cuts those too. */
Nodes hooks_cut_inputs(Arena *arena, const ReadRequest *request);
bool reading_cuts(const Reading *reading, const FromItem *table);
/* Where the ref or source is written. */
Place cut_name_place(const Reading *reading, const CutName *name);

#endif
