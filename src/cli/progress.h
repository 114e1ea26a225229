/* One progress bar on standard error, drawn only where that is a terminal. Safe across threads. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdint.h>

/* `label` is a string; its type lets the function serve as a callback. Cheap enough to call at every step. */
void progress_show(void *label, int64_t done, int64_t total);
/* Erases the bar. cli/output.h does so before it prints. */
void progress_clear(void);

#endif
