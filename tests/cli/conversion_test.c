#include "tests/support/migration.h"

Test(conversion, measures_lateness_by_the_load_column_that_a_flag_names)
{
    const char *url =
        migration_prepare((Migration){.change = "update raw.events set _loaded_at = '2025-03-09 01:00Z' where id = 60;"
                                                "alter table raw.events rename _loaded_at to seen;",
                                      .legacy = MERGE SELECT_EVENTS SINCE_MAXIMUM(0),
                                      .events_config = "{event_time: occurred_at}"});
    const char *commands[] = {"convert", "replay"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        Outcome outcome = batchproof(commands[i], "legacy", "--db", url, "--loaded-at", "raw.events=seen");
        expect_holds(arena_printf(test_arena(), "%s%s", outcome.out, outcome.err),
                     "Load times come from seen. The longest delay was 3 days 1 hour");
    }
}
