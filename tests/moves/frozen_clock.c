/* Preloaded, it stops the one clock that batchproof takes the present from, at FROZEN_AT seconds since 1970. The
 * clocks by which threads wait go on. */
#include <stdlib.h>
#include <time.h>

int timespec_get(struct timespec *ts, int base)
{
    const char *seconds = getenv("FROZEN_AT");
    *ts = (struct timespec){.tv_sec = seconds ? strtol(seconds, NULL, 10) : 0};
    return base;
}
