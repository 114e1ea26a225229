#include "cli/command.h"

const Command *const COMMANDS[] = {
    &DEMO_COMMAND,
    &AUDIT_COMMAND,
    &CONVERT_COMMAND,
    &REPLAY_COMMAND,
    &COMPARE_COMMAND,
    &VOLUME_COMMAND,
    &CHECK_COMMAND,
    &RENDER_COMMAND,
    &CLEAN_COMMAND,
    &GENERATE_COMMAND,
    NULL,
};
