/* Replays the models that a change reaches, several groups of them at once. */
#ifndef CLI_CHANGE_REPLAY_H
#define CLI_CHANGE_REPLAY_H

#include "cli/replay_job.h"
#include "cli/task_groups.h"

typedef enum {
    REPLAY_PLAIN,
    REPLAY_AUDITED, /* each changed model is audited too */
    REPLAY_DRILLS,  /* in place of the replay */
} ReplayKind;

/* Fills the invocation's report, and goes on past a model that fails. */
MUST_CHECK bool change_replay_run(Invocation *invocation, ReplayKind kind, Error *err);
/* Fills the report of each task of these groups, and gives a receipt for each group. `limit` holds for all together. */
JobReceipt *change_replay_groups(Invocation *invocation, ReplayKind kind, const ChangeSet *set, TaskGroups groups,
                                 Ceiling limit);

#endif
