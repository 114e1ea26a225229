/* Threads that behave the same on Linux and macOS. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include "base/arena.h"

#include <pthread.h>

/* pthread_create, with a stack that holds the deepest nesting which the parsers allow. */
MUST_CHECK int thread_start(pthread_t *out, void *(*work)(void *), void *argument);

/* A flag that one thread raises and another waits for. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool raised;
} Flag;

void flag_init(Flag *flag);
void flag_destroy(Flag *flag);
void flag_raise(Flag *flag);
/* Whether it was raised, before or within this time. Lowers it again. */
bool flag_wait(Flag *flag, int64_t microseconds);

#endif
