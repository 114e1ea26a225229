/* What the tests of causes share: pieces of the shop's models, and ways to look at a finding. */
#ifndef TESTS_CAUSES_PLANTED_H
#define TESTS_CAUSES_PLANTED_H

#include "tests/support/migration.h"

#define REMOVALS "--removed-at raw.events=_removed_at"
#define WINDOWED MICROBATCH(DAILY) SELECT_EVENTS
#define NEWLY_LOADED WHEN_INCREMENTAL("where _loaded_at > (select max(_loaded_at) from {{ this }})")
#define TABLE "{{ config(materialized='table') }}\n"
#define DAY_OF_EVENT "cast(occurred_at as date)"
#define BY_DAYS(config) MICROBATCH("event_time='day', batch_size='day', begin='2025-03-01', " config)
/* Row 60 happens on 6 March at 00:30. */
#define LATE(days, ids) \
    "update raw.events set _loaded_at = _loaded_at + interval '" #days " days' where id in (" ids ");"
/* `values` are its new user_id, amount and occurred_at. */
#define UPDATED(when, values)                                                                                  \
    "update raw.events set _removed_at = '" when "' where id = 60; insert into raw.events values (60, " values \
    ", '" when "', null);"

#define said(replayed, code, path) json_text_at(replayed_finding(replayed, code), path)

static inline Replayed expect_causes(Migration migration, const char *causes)
{
    Replayed replayed = migration_replay(migration);
    expect_text(replayed_causes(replayed), causes);
    return replayed;
}

#endif
