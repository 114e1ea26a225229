/* A view, table or ephemeral model above a model that holds only one run's days. A batch of any other day would be
 * built from nothing. */
#ifndef MODEL_PARENT_WINDOWS_H
#define MODEL_PARENT_WINDOWS_H

#include "model/study.h"

typedef struct {
    const Node *parent;
    const Reading *reading;
    const Filter *filter;
    bool on_event_time; /* the model's event time comes from the column that it bounds, or is joined to that */
} ParentWindow;
typedef LIST(ParentWindow) ParentWindows;

/* One for each such parent, up to the incremental models above, which keep their history. */
ParentWindows study_parent_windows(const Study *study);

#endif
