/* The command and option tables as documents and as shell completions. */
#ifndef CLI_MANUAL_H
#define CLI_MANUAL_H

#include "base/arena.h"

const char *manual_roff(Arena *arena);
const char *manual_markdown(Arena *arena);

const char *completion_bash(Arena *arena);
const char *completion_zsh(Arena *arena);
const char *completion_fish(Arena *arena);

#endif
