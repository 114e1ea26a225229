/* The words that every format for people shares. They are raw, like the report's own strings. */
#ifndef REPORTS_PHRASES_H
#define REPORTS_PHRASES_H

#include "verdict/record.h"

/* What a format shows as a colour or a mark. */
typedef enum {
    TONE_GOOD,
    TONE_BAD,
    TONE_CAUTION,
    TONE_PLAIN
} Tone;

Tone tone_of_verdict(Verdict verdict);
/* Its verdict's, unless its findings say otherwise. */
Tone tone_of_model(const ModelReport *model, Severity fail_on);
Tone tone_of_finding(const Finding *finding);
Tone tone_of_report(const Report *report);

/* A snake_case key, with spaces, and with "old" and "new" for the sides. */
const char *phrase_key(Arena *arena, const char *key);
const char *phrase_real(Arena *arena, double real);
const char *phrase_datum(Arena *arena, Datum datum);
/* lookback=5, batch_size='day': as in a call of config(). A key among `guessed` is marked. */
const char *phrase_config(Arena *arena, Facts config, Strings guessed);
const char *phrase_day(const DayCount *day);
/* A judged period's day, or its hour. */
const char *phrase_period(Arena *arena, const VolumeRecord *volume, const VolumePeriod *period);

/* "Passed", "Failed" or "Could not check"; but a dry run has passed nothing. */
const char *phrase_status(const Report *report);
/* The answer to what was asked, such as "2 of 3 models differ". */
const char *phrase_headline(Arena *arena, const Report *report);
/* "1 identical, 2 different; 2 findings to fix" */
const char *phrase_tally(Arena *arena, const Report *report);
/* The database and whose behaviour was reproduced; empty where the report names neither. */
const char *phrase_setting(Arena *arena, const Report *report);
/* The one line that goes beside the verdict; may be empty. */
const char *phrase_outcome(Arena *arena, const ModelReport *model);
/* The verdict, that line and the scope, for formats that have one line to say it in. */
const char *phrase_verdict_in_scope(Arena *arena, const ModelReport *model);
/* Which side strays from the full refresh; NULL where there is none. */
const char *phrase_strays(Arena *arena, const Comparison *comparison);
/* The tables that --keep left, the parents' too. */
Facts phrase_kept_tables(Arena *arena, const ReplayRecord *replay);
/* "9 runs from ... to ..., 18 batches" */
const char *phrase_runs(Arena *arena, const ReplayRecord *replay);
/* "20 rows, on the microbatch side"; may be empty. */
const char *phrase_extent(Arena *arena, const Finding *finding);
/* file:line, or NULL. */
const char *phrase_place(Arena *arena, const Finding *finding);
/* "a, b and 7 more" */
const char *phrase_some(Arena *arena, Strings names, size_t most);
/* "Fix", and whether a replay proved it. */
const char *phrase_fix_label(const Fix *fix);
/* Its title and how many batches it takes. */
const char *phrase_first_run(Arena *arena, const FirstRun *way);

typedef LIST(const ModelReport *) Models;

/* What a list of models sorts one under: its verdict, its effort in an audit, or whether it moves. */
typedef struct {
    const char *key;
    const char *label;
    Tone tone;
    const char *plural; /* where the label has one; else NULL */
} Standing;

Standing standing_of(Arena *arena, const ModelReport *model);
size_t count_verdict(const Report *report, Verdict verdict);
/* Errors, failures and then the rest by verdict or effort, each in the report's order. */
Models models_worst_first(Arena *arena, const Report *report);
/* The codes of its errors and warnings, each once and without the mended; for an unsuitable model, of its other
 * findings too. */
Strings codes_worth_noting(Arena *arena, const ModelReport *model);
/* The model's findings and obstacles, the most severe first. */
Findings findings_by_severity(Arena *arena, const ModelReport *model);
/* The first `limit` days that differ, or periods that are anomalous. *total counts them all. */
EvidenceTable table_of_differing_days(Arena *arena, const Comparison *comparison, size_t limit, size_t *total);
EvidenceTable table_of_anomalies(Arena *arena, const VolumeRecord *volume, size_t limit, size_t *total);

#endif
