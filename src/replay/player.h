/* One version at one moment of the past: turns its Jinja into SQL that sees the world as it stood then. */
#ifndef REPLAY_PLAYER_H
#define REPLAY_PLAYER_H

#include "dbt/render.h"
#include "replay/replay.h"

/* A version, perhaps with something changed for an experiment. */
typedef struct {
    Version *version;
    ModelConfig config;
    bool never_incremental;     /* is_incremental() is always false */
    Nodes unfiltered;           /* inputs read as with .render() */
    const char *driver_column;  /* the event_time of a driving input that declares none */
    bool trimmed;               /* each batch's result is cut to its window */
    const char *zone;           /* batches are this zone's days; else UTC's */
    const char *hidden_in_this; /* an sql_epoch: `this` hides the rows that lie in the future by it */
    int64_t hidden_beyond;      /* how far ahead of the clock the future starts */
    bool without_predicates;    /* config.predicates is empty, and stays so */
    bool final_inputs;          /* every run sees them as the last does */
    bool arrivals_only;         /* of all changes to the inputs, only the driving rows' arrival is still to come */
    int64_t clock_lead;         /* the clock runs this far ahead, while the inputs stay as they are */
    Instants runs;              /* in place of the replay's; or empty */
    Windows backfills;          /* run after the last run */
} Variant;

Variant variant_of(Version *version);

typedef struct Substitute Substitute;

/* Start one with the first five fields. */
typedef struct {
    Arena *arena;
    const Replay *replay;
    const Variant *variant;
    Instant now;
    const char *invocation_id;
    const char *this_sql; /* what stands for `this`: a scratch table or a query in parentheses */
    bool this_exists;
    bool full_refresh;
    const Window *batch;   /* or NULL */
    const Window *filter;  /* what dbt cuts the inputs to; or NULL */
    Relations temporaries; /* that hooks and run_query made */
    Strings cleanups;      /* the statements that drop those */
    Strings restores;      /* the statements that undo its settings */
    LIST(Substitute *) substitutes;
} Player;

/* The model's query, ready to run. `rendered` is what it was made from, and may be NULL. */
MUST_CHECK bool player_query(Player *player, const char **out, Rendered *rendered, Error *err);
/* Renders a hook or other Jinja from the config, with real names. */
MUST_CHECK bool player_fragment(Player *player, const char *jinja, const char **out, Error *err);
/* Makes SQL that is rendered already ready to run. */
MUST_CHECK bool player_prepare(Player *player, const char *sql, const char **out, Error *err);
/* An input as it stands now: a relation or a query in parentheses. */
MUST_CHECK bool player_input(Player *player, const Input *input, const char **out, Error *err);
/* The SQL of the model or of one of its parents, with real names. */
MUST_CHECK bool player_render(Player *player, const Node *node, Rendered *out, Error *err);
/* Gives an ERROR_SQL from running `query` the file and line that it came from. Returns false. */
bool player_blame(const Player *player, const Rendered *rendered, const char *query, Error *err);

#endif
