/* The operands of `replay` and `drill`: one or two models, or a selection. */
#ifndef CLI_PAIR_REPLAY_H
#define CLI_PAIR_REPLAY_H

#include "cli/change_replay.h"

/* What those commands take outside their groups. */
#define PAIR_OPTIONS                                                                                                  \
    {OPTION_EVENT_TIME, "The column whose days are compared. Default: the model's event_time.", NULL},                \
        {OPTION_TIMEZONE, "The time zone of --schedule. Default: UTC.", NULL},                                        \
    {                                                                                                                 \
        OPTION_THREADS,                                                                                               \
            "With --select, replay this many unrelated models at once. Default: the profile's threads, else 1.", NULL \
    }

enum {
    PAIR_GROUPS =
        GROUP_PROJECT | GROUP_SELECTION | GROUP_DATABASE | GROUP_REPLAY | GROUP_COMPARISON | GROUP_GATE | GROUP_REPORTS
};

/* Fills the invocation's report. */
MUST_CHECK bool pair_replay_run(Invocation *invocation, ReplayKind kind, Error *err);

#endif
