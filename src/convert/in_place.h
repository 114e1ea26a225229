/* The batch's bounds in the place of an old window. `stops` are those of the event time in a later run. */
#ifndef CONVERT_IN_PLACE_H
#define CONVERT_IN_PLACE_H

#include "model/study.h"

/* The event time as SQL that can stand in the window's WHERE; or NULL. */
const char *in_place_subject(const Study *later, Stops stops, const Filter *window);
/* Whether bounds in these SELECTs, by their index, leave the result with only the batch's rows. */
bool in_place_bounds_result(const Study *later, Stops stops, const bool *bounded);

#endif
