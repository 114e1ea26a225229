#include "cli/progress.h"

#include "cli/output.h"
#include "reports/shown.h"

#include <pthread.h>

enum {
    BAR_CELLS = 24,
    LABEL_LENGTH = 36
};
#define REDRAW_INTERVAL (SECOND / 10)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Instant last_drawn; /* 0 while no bar stands */

static void draw(const char *label, int64_t done, int64_t total, size_t width)
{
    Arena scratch = {0};
    double share = done < total ? (double)done / (double)total : 1;
    Text line = {.arena = &scratch};
    for (int cell = 0; cell < BAR_CELLS; cell++) {
        text_add(&line, cell < (int)(share * BAR_CELLS) ? "█" : "░");
    }
    text_addf(&line, " %3d%% %s", (int)(share * 100), shown_cut(&scratch, shown_line(&scratch, label), LABEL_LENGTH));
    /* A line that wrapped could not be drawn over. */
    fprintf(stderr, "\r%s\033[K", shown_cut(&scratch, text_string(&line), width - 1));
    arena_release(&scratch);
}

void progress_show(void *label, int64_t done, int64_t total)
{
    pthread_mutex_lock(&lock);
    Instant now = instant_now();
    if (now - last_drawn >= REDRAW_INTERVAL || done >= total) {
        size_t width = output_style(stderr).width;
        if (width) {
            draw(label ? label : "", done, total, width);
            last_drawn = now;
        }
    }
    pthread_mutex_unlock(&lock);
}

void progress_clear(void)
{
    pthread_mutex_lock(&lock);
    if (last_drawn) {
        fputs("\r\033[K", stderr);
        last_drawn = 0;
    }
    pthread_mutex_unlock(&lock);
}
