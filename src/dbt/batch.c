#include "dbt/batch.h"

Window batch_span(const ModelConfig *config, Instant now, bool first_build)
{
    Period size = config->batch_size;
    Instant start = first_build ? period_shift(size, config->begin, 0) : period_shift(size, now, -config->lookback);
    Instant end = period_shift(size, now, 1);
    if (config->stops_at_begin && start < config->begin) {
        start = period_shift(size, config->begin, 0);
    }
    return (Window){start, end};
}

int64_t batch_count(Period size, Window span)
{
    return span.end > span.start ? period_number(size, span.end - 1) - period_number(size, span.start) + 1 : 0;
}

Window batch_at(Period size, Window span, int64_t index)
{
    return (Window){period_shift(size, span.start, index), period_shift(size, span.start, index + 1)};
}

const char *batch_backfill_command(Arena *arena, const char *model, Window span)
{
    return arena_printf(arena, "dbt run --select %s --event-time-start \"%s\" --event-time-end \"%s\"",
                        text_shell_word(arena, model), instant_brief(arena, span.start),
                        instant_brief(arena, span.end));
}
