/* An event time that a row may take from one of several columns, as by coalesce(), greatest() or CASE. */
#ifndef MODEL_RIVAL_TIMES_H
#define MODEL_RIVAL_TIMES_H

#include "model/study.h"

/* What can give a row of a driving input another time than the input's time_column, though that is not NULL: the name
 * of a column, or a formula. NULL where nothing can. */
const char *study_rival_time(const Study *study, const ModelInput *input);

#endif
