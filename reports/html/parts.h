/* The pieces of the HTML report. Each adds to `out`, and escapes every string that it is given. */
#ifndef REPORTS_HTML_PARTS_H
#define REPORTS_HTML_PARTS_H

#include "reports/digest.h"
#include "reports/markup.h"

/* elements.c */
const char *html_tone(Tone tone);
/* #model-N, by its place in `models`. */
const char *html_model_link(Arena *arena, Models models, const ModelReport *model);
void html_badge(Text *out, Tone tone, const char *text);
void html_error(Text *out, const char *error, const char *hint);
void html_notes(Text *out, Strings notes);
void html_code(Text *out, const char *code);
void html_facts(Text *out, Facts facts);
void html_table(Text *out, const EvidenceTable *table);
/* A section that opens on a click; html_close_fold ends it. `count` may be NULL. */
void html_open_fold(Text *out, const char *title, const char *count, bool open);
void html_close_fold(Text *out);

/* graph.c and digest.c, for several models. */
void html_graph(Text *out, const Report *report, const Digest *digest, Models models);
void html_decisions(Text *out, const Report *report, const Digest *digest, Models models);
void html_cost_and_drills(Text *out, const Report *report);

/* findings.c */
void html_fix(Text *out, const Fix *fix);
void html_findings(Text *out, const ModelReport *model);

/* comparison.c: what stands before the findings, and what after them. */
void html_comparison_summary(Text *out, const Comparison *comparison);
void html_comparison_details(Text *out, const Comparison *comparison);
/* Some of those parts. `sides` name its legacy side and the other. */
void html_total(Text *out, const char *class_name, const char *title, int64_t rows);
void html_samples(Text *out, const Comparison *comparison, const char *const sides[2]);
void html_sql(Text *out, const Comparison *comparison);

/* verify.c: likewise. */
void html_verified_summary(Text *out, const VerifyRecord *verified);
void html_verified_details(Text *out, const VerifyRecord *verified);
void html_repair(Text *out, const RepairPlan *plan);

/* calendar.c: the verified models against their days. Each links to #model-N, by its place in `models`. */
void html_calendar(Text *out, const Report *report, Models models);

/* drills.c: as for a comparison. */
/* A row with advice in its last column is marked. */
void html_drill_table(Text *out, const EvidenceTable *table);
void html_drills(Text *out, const ModelReport *model);
void html_drill_plays(Text *out, const ModelReport *model);

/* migration.c: what stands before the models, in each, and after them. */
void html_review(Text *out, const Report *report);
void html_move(Text *out, const ModelReport *model);
void html_migration(Text *out, const MigrationRecord *migration);

/* plan.c: its names link to the models as the calendar's do. */
void html_plan(Text *out, const Report *report, Models models);

/* volume.c */
void html_volume(Text *out, const VolumeRecord *volume);

#endif
