/* The one record that every format is written from. Checks fill it; reports only format it. It all lives in arenas,
 * and its strings are raw: each format escapes them and removes secrets. */
#ifndef VERDICT_RECORD_H
#define VERDICT_RECORD_H

#include "base/error.h"
#include "base/instant.h"
#include "base/text.h"

enum {
    REPORT_SCHEMA_VERSION = 1
};

typedef enum {
    DATUM_NULL,
    DATUM_TEXT,
    DATUM_INTEGER,
    DATUM_REAL,
    DATUM_TEXTS,
    DATUM_BOOLEAN /* in `integer` */
} DatumKind;

/* One value of evidence. */
typedef struct {
    DatumKind kind;
    const char *text;
    int64_t integer;
    double real;
    Strings texts;
} Datum;
typedef LIST(Datum) Data;

/* NULL text gives DATUM_NULL. */
Datum datum_text(const char *text);
Datum datum_integer(int64_t integer);
Datum datum_real(double real);
Datum datum_texts(Strings texts);
Datum datum_boolean(bool truth);

/* Keys are snake_case, and shown with spaces to people. */
typedef struct {
    const char *key;
    Datum value;
} Fact;
typedef LIST(Fact) Facts;

void facts_add(Arena *arena, Facts *facts, const char *key, Datum value);

/* A line on a chart, just after the last bar whose label is at most `after`. */
typedef struct {
    const char *label;
    double after;
} ChartMarker;

/* In JSON, an array of objects under `key`. */
typedef struct {
    const char *key;
    const char *title;
    Strings columns;
    Data cells; /* row after row */
    bool chart; /* also drawn as bars: the first column labels them, and each further one is a series */
    LIST(ChartMarker) markers;
} EvidenceTable;

size_t evidence_rows(const EvidenceTable *table);
Datum evidence_cell(const EvidenceTable *table, size_t row, size_t column);
/* Going by its first row. */
bool evidence_is_numeric(const EvidenceTable *table, size_t column);

typedef enum {
    SEVERITY_ERROR,
    SEVERITY_WARNING,
    SEVERITY_INFO
} Severity;
typedef enum {
    SIDE_UNKNOWN,
    SIDE_LEGACY,
    SIDE_MICROBATCH,
    SIDE_BOTH
} Side;

typedef struct {
    const char *text; /* NULL where there is no fix */
    Facts config;
    Strings commands;
    bool verified;     /* a replay with it mends these rows, and breaks no others */
    bool proven_alone; /* it does so for its own model, but a model below would still differ */
} Fix;

/* A part of a finding that lies in one period. The gate can let it through by itself, so that a known day neither
 * alarms for ever nor hides a new one. */
typedef struct {
    const char *label; /* starts with its day, and is the same in every run */
    Window window;
    int64_t rows;  /* 0 where only its presence counts */
    int64_t slack; /* by how many it may exceed a baseline's */
    bool accepted;
} FindingPeriod;

typedef struct {
    const char *code;
    /* Tells findings of one code apart, such as by a column's name; or NULL. With the model, the code, the side and
     * the severity it makes the id, so it holds nothing that changes from run to run. */
    const char *subject;
    Severity severity;
    Side side;
    int64_t rows;
    int64_t lost_rows; /* of those, the legacy model's that the rewrite lacks altogether, and should have */
    const char *message;
    const char *file; /* as it opens from the working directory; or NULL */
    int line;
    Facts facts;
    LIST(EvidenceTable) tables;
    LIST(FindingPeriod) periods; /* of `verify` and `volume` */
    Fix fix;
    bool unconfirmed; /* the replay blames the legacy model, whose real table does not show it; its side is unknown */
    const char *accepted; /* what lets it through, such as "--accept lookback"; or NULL */
    bool mended;          /* by `convert`, with no help */
} Finding;
typedef LIST(Finding) Findings;

typedef struct {
    const char *day; /* YYYY-MM-DD, infinity or -infinity; NULL for NULL event times */
    int64_t legacy;
    int64_t microbatch;
    int64_t only_in_legacy;
    int64_t only_in_microbatch;
} DayCount;

bool day_differs(const DayCount *day);

/* A type is NULL where that side lacks the column. */
typedef struct {
    const char *name;
    const char *legacy_type;
    const char *microbatch_type;
    int64_t changed_rows; /* among the rows paired by key */
} ColumnReport;

/* A differing row, or two with one key. A side's values are NULL where it has no such row. */
typedef struct {
    const char **legacy; /* one for each of sample_columns */
    const char **microbatch;
    int64_t copies;
} SampleRow;

typedef struct {
    const char *title;
    const char *sql;
} ShownSql;

typedef struct {
    int64_t missing;
    int64_t extra;
} Stray;

/* Two tables compared, by `compare` or after a replay. */
typedef struct {
    const char *event_time;
    Strings key;
    int64_t legacy_rows;
    int64_t microbatch_rows;
    int64_t only_in_legacy;
    int64_t only_in_microbatch;
    int64_t extra_copies; /* of those, further copies of a row that both have */
    LIST(DayCount) days;
    LIST(ColumnReport) columns;
    bool schemas_differ;
    Strings sample_columns;
    LIST(SampleRow) samples;
    LIST(ShownSql) sql;
    bool has_full_refresh;
    int64_t full_refresh_rows;
    Stray legacy_stray;
    Stray microbatch_stray;
} Comparison;

/* A parent's tables, with --keep. Each is NULL where that side has none. */
typedef struct {
    const char *model;
    const char *legacy;
    const char *microbatch;
} ParentTables;

/* The old model's replayed table against the one that dbt built, over the replayed days. */
typedef struct {
    const char *table;
    int64_t real_rows;
    int64_t replayed_rows;
    int64_t matching_rows;
    Strings left_out; /* columns with no value in common, as stamps of a run have */
    bool far_apart;
} RealMatch;

/* What a replay would spend. Rows and bytes are -1 where the engine does not tell them, here and below. */
typedef struct {
    int64_t statements; /* of a pass */
    int64_t schedules;
    int64_t diagnosis_ceiling; /* more statements, for one model and schedule */
    int64_t rows_read;
    int64_t bytes_read;
    const char *basis;      /* measured, plan or table_sizes; or NULL */
    int64_t max_statements; /* these two are 0 for no limit */
    int64_t max_bytes;
    bool of_drills; /* alone */
} Price;

typedef struct {
    int64_t batches; /* 0 for a model that has none */
    int64_t statements;
    int64_t rows_read;
    int64_t bytes_read;
    int64_t rows_written;
    bool read_is_estimate;
    bool written_is_estimate;
} RunCost;

/* What dbt will spend on the model. */
typedef struct {
    Instant run; /* the ordinary one */
    const char *basis;
    RunCost legacy;
    RunCost microbatch;
    RunCost first_build; /* of the rewrite; with no batches where that is not on microbatch */
} MigrationCost;

/* What a replay ran, or with --dry-run would run. */
typedef struct {
    const char *legacy; /* the two models' names */
    const char *microbatch;
    Instants runs;
    Instant cutover; /* or NO_INSTANT */
    int64_t batches;
    EvidenceTable inputs; /* how each was read */
    Strings statements;   /* with --dry-run */
    Facts tables;         /* with --keep: legacy, microbatch and full_refresh */
    LIST(ParentTables) parent_tables;
    const RealMatch *real;     /* or NULL */
    const Price *price;        /* with --dry-run; or NULL */
    const MigrationCost *cost; /* or NULL */
    int64_t statements_sent;   /* for all the models that were played together */
} ReplayRecord;

typedef enum {
    SURVIVAL_UNKNOWN,
    SURVIVAL_LIMIT,    /* `amount` batches, and not one more */
    SURVIVAL_AT_LEAST, /* the rows or the runs could show no more */
    SURVIVAL_ANSWER,   /* yes or no, as 1 or 0 */
    SURVIVAL_TIMES,    /* `amount` of them */
} SurvivalKind;

/* How much of a trouble one version survives. */
typedef struct {
    SurvivalKind kind;
    int64_t amount;
    LIST(int64_t) times; /* hours of the day, or minutes of the hour */
    const char *text;
} Survival;

typedef struct {
    const char *name;
    const char *title;
    const char *unit; /* NULL for a yes or no */
    Survival legacy;
    Survival microbatch;
    const char *not_drilled; /* why; or NULL */
    const char *left_out;    /* why some inputs were not, though others were; or NULL */
    const char *failure;     /* what the database said, where the trouble makes a run fail; or NULL */
    const char *advice;      /* a few words, where the rewrite survives less; else NULL */
    Facts facts;
    EvidenceTable plays;
} DrillRecord;

/* Something that narrowed the check, or that it had to assume. docs/verdicts.md lists the kinds. */
typedef struct {
    const char *kind;
    const char *text;
    const char *next_step; /* of a doubt that prevents a pass; else NULL */
} ScopeEntry;

typedef enum {
    VERDICT_ERROR, /* so that a record which nothing filled in is no pass */
    VERDICT_IDENTICAL,
    VERDICT_DIFFERENT,
    VERDICT_PLANNED, /* --dry-run */
    VERDICT_READY,
    VERDICT_NEEDS_WORK,
    VERDICT_UNSUITABLE,
    VERDICT_NORMAL, /* volume */
    VERDICT_ANOMALOUS,
    VERDICT_DRILLED,
    VERDICT_NOT_CHECKED, /* a Python model, a custom materialization, or an unchanged model that cannot be replayed */
} Verdict;

/* One way to run a migrated model for the first time. */
typedef struct {
    const char *key;
    const char *title;
    const char *text;
    int64_t batches; /* -1 where unknown */
    Strings commands;
} FirstRun;

/* In rising order, from EFFORT_AUTOMATIC on. */
typedef enum {
    EFFORT_UNKNOWN, /* of a dynamic table, and where it was not worked out */
    EFFORT_DONE,
    EFFORT_AUTOMATIC,
    EFFORT_NEEDS_INPUT, /* a flag, a setting or a small edit */
    EFFORT_REDESIGN,
} Effort;

/* An event_time that a parent must be given. */
typedef struct {
    const char *parent;
    const char *column;
} ParentTime;

/* What stands between a model and microbatch. */
typedef struct {
    Effort effort;
    Findings obstacles;       /* all of them; each has an audit rule's code or one that starts with "convert." */
    LIST(ParentTime) parents; /* to annotate */
} Move;

typedef struct {
    Verdict verdict; /* the audit's own, which `check` shows beside the replay's */
    Move move;
    int64_t wave; /* from 1; 0 for a model that is not old-style */
    Facts proposal;
    Strings guessed; /* keys of the proposal that are guesses */
    Facts measured;
    LIST(FirstRun) first_runs;
} AuditRecord;

typedef struct {
    Instant period_start;
    const char *day;
    const char *group; /* under --by */
    double rows;       /* or the sum */
    double expected;
    double low;
    double high;
    bool anomaly;
} VolumePeriod;

typedef struct {
    const char *period; /* hour, day, week or month */
    bool grouped;
    const char *measure; /* "rows", or what was summed */
    LIST(VolumePeriod) periods;
} VolumeRecord;

/* A changed row is one missing and one extra. */
typedef struct {
    int64_t rows;
    int64_t expected;
    int64_t missing;
    int64_t extra;
    int64_t changed;
} RowTally;

typedef struct {
    const char *day; /* as in a DayCount */
    RowTally tally;
    bool pending; /* the next ordinary run builds it again, so its differences count for nothing */
    Strings causes;
} VerifiedDay;

/* A real table, held against what building it again would give. */
typedef struct {
    const char *table;
    const char *event_time; /* NULL where the whole table was compared, and there are no days */
    Window window;          /* its end may be INT64_MAX */
    RowTally total;         /* the differences of pending days left out */
    int64_t pending_rows;   /* missing or extra */
    LIST(VerifiedDay) days;
    Comparison details; /* samples, columns and SQL; its legacy side is the table */
} VerifyRecord;

/* What `migrate` has made of one model. */
typedef struct {
    bool selected;      /* else it was replayed only because the diff reaches it */
    bool moved;         /* its rewrite is in the diff, and has passed */
    bool rejected;      /* the replay that its record shows was of files that the diff does not hold */
    Findings obstacles; /* why it stays */
    Facts config;       /* that its rewrite sets */
    Strings fixes;      /* what replays have changed in that config, and why */
    Strings choices;    /* what the conversion chose or guessed */
} MoveRecord;

typedef struct {
    const char *name;
    const char *file; /* as it opens from the working directory; or NULL */
    Verdict verdict;
    bool unchanged;    /* checked only because a change above it reaches it */
    const char *error; /* with VERDICT_ERROR */
    const char *hint;
    const char *error_reason; /* the same without its place; or NULL */
    ErrorKind error_kind;     /* ERROR_NONE where the error is a doubt */
    bool only_rewrite_fails;  /* the database refuses the new side's SQL, and not the old side's */
    LIST(ScopeEntry) scope;
    Strings notes; /* what a reader must know to weigh the verdict */
    Findings findings;
    LIST(DrillRecord) drills;
    /* Each is NULL where the command has none. */
    Comparison *comparison;
    ReplayRecord *replay;
    AuditRecord *audit;
    VolumeRecord *volume;
    VerifyRecord *verified;
    MoveRecord *migration;
} ModelReport;

typedef struct {
    const char *command; /* for a POSIX shell */
    const char *why;
    Strings models;
    int64_t batches;          /* 0 where its models have none */
    int64_t rows_overwritten; /* of incremental models: they get other values, or go as copies */
} RepairStep;

/* What the steps leave wrong. */
typedef struct {
    const char *model;
    const char *why;
} Unrepaired;

typedef struct {
    LIST(RepairStep) steps; /* in order */
    LIST(Unrepaired) left;
} RepairPlan;

enum {
    UNCOUNTED = -1
};

typedef struct {
    const char *command; /* for a POSIX shell; NULL for a step by hand */
    const char *why;
    Strings models;
    int64_t batches;
    int64_t rows_lost;        /* that the sources no longer hold; or UNCOUNTED */
    int64_t rows_overwritten; /* beside those, as in a RepairStep; or UNCOUNTED */
    bool overwrites_at_most;  /* that number is only a limit */
} RunbookStep;
typedef LIST(RunbookStep) RunbookSteps;

/* What to know of a real table. */
typedef struct {
    const char *model;
    const char *text;
} Caution;

typedef struct {
    LIST(Caution) cautions;
    RunbookSteps cutover;
    RunbookSteps verify;
    RunbookSteps way_back;
} Runbook;

typedef struct {
    const char *diff; /* empty where no model moves */
    Strings files;
    bool planned; /* --dry-run: nothing was replayed, so the diff is not proven */
    bool written;
    int64_t rounds;
    int64_t statements;
    Runbook runbook;
} MigrationRecord;

/* Models that can move together, once the earlier waves have. */
typedef struct {
    int64_t number;
    Strings models; /* the automatic ones first */
    int64_t automatic;
} Wave;

typedef struct {
    ParentTime time;
    Strings models; /* that ask for it */
    bool contested; /* others ask for another column of the same parent */
} WantedTime;

/* All the obstacles of one code. */
typedef struct {
    const char *code;
    Strings models;
    const Finding *example; /* the first model's, whose next step is the commonest */
} CommonObstacle;

/* What an audit comes to. */
typedef struct {
    int64_t efforts[EFFORT_REDESIGN + 1]; /* models, without those that could not be audited */
    LIST(Wave) waves;
    LIST(WantedTime) parents;       /* the contested ones first, and then the most wanted */
    LIST(CommonObstacle) obstacles; /* the commonest first */
    bool in_detail;                 /* each model was asked for by name, or there is only one */
} AuditPlan;

/* A model of the report, or a node on the way from one to another. */
typedef struct {
    const char *name;
    LIST(size_t) parents; /* earlier places in the same list */
} LineageNode;

typedef struct {
    const char *command;
    const char *warehouse; /* or NULL */
    const char *database;  /* a label without credentials, or NULL */
    Instant started;
    Severity fail_on;  /* findings this severe fail, unless accepted */
    const char *error; /* what stopped the whole command, or NULL */
    const char *hint;
    Strings notes;
    LIST(ModelReport) models;
    LIST(LineageNode) lineage; /* empty without a project, or with one model */
    /* Each is NULL where the command makes none. */
    RepairPlan *repair;
    MigrationRecord *migration;
    AuditPlan *plan;
} Report;

/* The rows that its findings must answer for, and those of the side that they are held against. False where the
 * command compares no rows. */
bool model_report_rows(const ModelReport *model, int64_t *differing, int64_t *reference);

/* EFFORT_UNKNOWN where it has no audit, or an error. */
Effort effort_of(const ModelReport *model);

/* Gives the model VERDICT_ERROR, with the error's text and hint. */
void model_report_fail(Arena *arena, ModelReport *model, const Error *err);
/* The same for the command, and for each model that has no verdict yet. The first error stays. A command that fails
 * writes no file of the project. */
void report_fail(Arena *arena, Report *report, const Error *err);
/* Adds an entry, unless the same is there. */
PRINTF_LIKE(4, 5) void model_report_scope(Arena *arena, ModelReport *model, const char *kind, const char *format, ...);
/* Accepts a finding by `means` once each of its periods is accepted. */
void finding_settle_periods(Finding *finding, const char *means);
const char *finding_id(Arena *arena, const ModelReport *model, const Finding *finding);

const char *severity_name(Severity severity);
const char *side_name(Side side);
/* For prose: "old" or "new", and "the old table" or "the new table". */
const char *side_word(Side side);
const char *side_table(Side side);
const char *verdict_name(Verdict verdict);
/* NULL for EFFORT_UNKNOWN. */
const char *effort_name(Effort effort);

#endif
