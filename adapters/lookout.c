#include "adapters/lookout.h"

#include "adapters/driver.h"
#include "base/thread.h"

#include <inttypes.h>

static const int64_t INTERVAL = SECOND / 4;

struct Lookout {
    const Db *model;
    Arena memory;
    Db *db; /* its own; or NULL */
    bool has_tried;
    Db *readers[2]; /* the same one twice, where there is only one */
    pthread_t thread;
    bool running;
    Flag stop;
};

static void connect_once(Lookout *lookout)
{
    Error unused;
    if (!lookout->has_tried && !db_open_another(&lookout->memory, lookout->model, &lookout->db, &unused)) {
        lookout->db = NULL;
    }
    lookout->has_tried = true;
}

static void *keep_looking(void *argument)
{
    Lookout *lookout = argument;
    Arena arena = {0};
    Db **readers = lookout->readers;
    const char *query = spell(&arena, lookout->model->dialect->spelling->session.waiters,
                              arena_printf(&arena, "%" PRId64 ", %" PRId64, readers[0]->process, readers[1]->process));
    while (!flag_wait(&lookout->stop, INTERVAL)) {
        Arena look = {0};
        Result waiters = {.arena = &look};
        Error unused;
        connect_once(lookout);
        if (lookout->db && db_send(lookout->db, query, &waiters, &unused) && waiters.cells.count) {
            readers[0]->host->gives_way = readers[1]->host->gives_way = true;
        }
        arena_release(&look);
    }
    arena_release(&arena);
    return NULL;
}

static void release(void *argument)
{
    Lookout *lookout = argument;
    flag_destroy(&lookout->stop);
    arena_release(&lookout->memory);
}

Lookout *lookout_new(Arena *arena, const Db *db, bool connects_now)
{
    Lookout *lookout = ARENA_NEW(arena, Lookout);
    lookout->model = db;
    flag_init(&lookout->stop);
    arena_defer(arena, release, lookout);
    if (connects_now && db->dialect->spelling->session.waiters) {
        connect_once(lookout);
    }
    return lookout;
}

void lookout_begin(Lookout *lookout, Db *first, Db *second)
{
    lookout->readers[0] = first;
    lookout->readers[1] = second ? second : first;
    lookout->running =
        first->dialect->spelling->session.waiters && thread_start(&lookout->thread, keep_looking, lookout) == 0;
}

bool lookout_end(Lookout *lookout)
{
    if (lookout->running) {
        flag_raise(&lookout->stop);
        pthread_join(lookout->thread, NULL);
    }
    bool gave_way = lookout->readers[0]->host->gives_way;
    lookout->readers[0]->host->gives_way = lookout->readers[1]->host->gives_way = false;
    return gave_way;
}
