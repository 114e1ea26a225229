#include "base/thread.h"

#include "base/instant.h"

#include <time.h>

enum {
    STACK_BYTES = 8 << 20 /* as on Linux; macOS would give 512 KiB */
};

int thread_start(pthread_t *out, void *(*work)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int status = pthread_create(out, &attributes, work, argument);
    pthread_attr_destroy(&attributes);
    return status;
}

/* macOS times a condition by the wall clock alone. */
#ifdef __APPLE__
#define WAITING_CLOCK CLOCK_REALTIME
#else
#define WAITING_CLOCK CLOCK_MONOTONIC
#endif

void flag_init(Flag *flag)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifndef __APPLE__
    pthread_condattr_setclock(&attributes, WAITING_CLOCK);
#endif
    pthread_cond_init(&flag->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&flag->lock, NULL);
    flag->raised = false;
}

void flag_destroy(Flag *flag)
{
    pthread_cond_destroy(&flag->changed);
    pthread_mutex_destroy(&flag->lock);
}

void flag_raise(Flag *flag)
{
    pthread_mutex_lock(&flag->lock);
    flag->raised = true;
    pthread_cond_signal(&flag->changed);
    pthread_mutex_unlock(&flag->lock);
}

bool flag_wait(Flag *flag, int64_t microseconds)
{
    struct timespec now;
    clock_gettime(WAITING_CLOCK, &now);
    int64_t end = now.tv_sec * SECOND + now.tv_nsec / 1000 + microseconds;
    struct timespec deadline = {.tv_sec = end / SECOND, .tv_nsec = end % SECOND * 1000};
    pthread_mutex_lock(&flag->lock);
    while (!flag->raised && pthread_cond_timedwait(&flag->changed, &flag->lock, &deadline) == 0) {
    }
    bool raised = flag->raised;
    flag->raised = false;
    pthread_mutex_unlock(&flag->lock);
    return raised;
}
