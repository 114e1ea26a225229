#include "adapters/watch.h"

#include "base/cancel.h"
#include "base/instant.h"
#include "base/thread.h"

#include <string.h>

static const int64_t TICK = SECOND / 20;

struct Watch {
    pthread_t thread;
    pthread_mutex_t lock;
    Flag stop;
    void (*interrupt)(void *);
    void *handle;
    const atomic_bool *alarm;
    int64_t deadline;
    bool running;
    bool heeds_signals;
    bool interrupted;
};

static int64_t steady_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

static void *keep_watch(void *argument)
{
    Watch *watch = argument;
    while (!flag_wait(&watch->stop, TICK)) {
        pthread_mutex_lock(&watch->lock);
        bool signalled = watch->heeds_signals && (cancel_signal() || *watch->alarm);
        if (watch->running && (steady_clock() >= watch->deadline || signalled)) {
            watch->interrupted = true;
            watch->interrupt(watch->handle);
        }
        pthread_mutex_unlock(&watch->lock);
    }
    return NULL;
}

static void stop(void *argument)
{
    Watch *watch = argument;
    flag_raise(&watch->stop);
    pthread_join(watch->thread, NULL);
    flag_destroy(&watch->stop);
    pthread_mutex_destroy(&watch->lock);
}

bool watch_start(Arena *arena, void (*interrupt)(void *), void *handle, const atomic_bool *alarm, Watch **out,
                 Error *err)
{
    Watch *watch = ARENA_NEW(arena, Watch);
    watch->interrupt = interrupt;
    watch->handle = handle;
    watch->alarm = alarm;
    flag_init(&watch->stop);
    pthread_mutex_init(&watch->lock, NULL);
    int status = thread_start(&watch->thread, keep_watch, watch);
    if (status != 0) {
        return error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(status));
    }
    arena_defer(arena, stop, watch);
    *out = watch;
    return true;
}

void watch_begin(Watch *watch, int64_t timeout, bool heeds_signals)
{
    pthread_mutex_lock(&watch->lock);
    watch->deadline = timeout ? steady_clock() + timeout : INT64_MAX;
    watch->heeds_signals = heeds_signals;
    watch->running = true;
    watch->interrupted = false;
    pthread_mutex_unlock(&watch->lock);
}

bool watch_end(Watch *watch)
{
    pthread_mutex_lock(&watch->lock);
    watch->running = false;
    bool interrupted = watch->interrupted;
    pthread_mutex_unlock(&watch->lock);
    return interrupted;
}
