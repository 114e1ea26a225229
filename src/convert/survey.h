/* What an audit remembers from one model's draft to the next. It asks of each only whether it would hold, so it edits
 * no properties file and does not load the project again. */
#ifndef CONVERT_SURVEY_H
#define CONVERT_SURVEY_H

#include "checks/audit/audit.h"
#include "convert/sketch.h"

/* Starts with its arena alone, and serves one project. */
typedef struct Survey {
    Arena *arena;
    LIST(struct SurveyedFile *) files;
    LIST(struct SurveyedEdit *) edits;
} Survey;

/* Fails as edit_properties would on the file at `path`. */
MUST_CHECK bool survey_properties(Survey *survey, const Project *project, const char *path, const Node *node,
                                  Error *err);
/* Fails where these new texts of macro files change the batches of a model that is on microbatch. */
MUST_CHECK bool survey_macros(Survey *survey, const AuditRequest *request, FileOverlays macros, Error *err);

#endif
