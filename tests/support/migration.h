/* A small shop on PostgreSQL, and a replay of two models over it.
 *
 * raw.events has a row every two hours from 1 to 12 March 2025, with ids from 0, each loaded five minutes after it
 * happened: id, user_id, amount, occurred_at, _loaded_at, _removed_at. raw.users has the three users: user_id, email,
 * created_at, _loaded_at, _removed_at. Unless the flags give others, the runs are daily at 06:00 from 5 to 13 March. */
#ifndef TESTS_MIGRATION_H
#define TESTS_MIGRATION_H

#include "tests/support/support.h"

#define EVENTS "{{ source('raw', 'events') }}"
#define USERS "{{ source('raw', 'users') }}"
#define SELECT_EVENTS "select id, user_id, amount, occurred_at from " EVENTS "\n"
#define INCREMENTAL(config) "{{ config(materialized='incremental', " config ") }}\n"
#define MERGE INCREMENTAL("incremental_strategy='merge', unique_key='id'")
#define WHEN_INCREMENTAL(sql) "{% if is_incremental() %}\n" sql "\n{% endif %}\n"
#define SINCE_MAXIMUM(days) \
    WHEN_INCREMENTAL("where occurred_at >= (select max(occurred_at) from {{ this }}) - interval '" #days " days'")
#define MICROBATCH(config) INCREMENTAL("incremental_strategy='microbatch', " config)
#define DAILY "event_time='occurred_at', batch_size='day', begin='2025-03-01'"
#define KEYED MICROBATCH(DAILY ", unique_key='id'")
#define ONE_LATE_ROW "update raw.events set _loaded_at = '2025-03-09 01:00Z' where id = 60;"
#define SCRATCH_TABLES \
    "select count(*) from pg_tables where schemaname not in ('raw', 'pg_catalog', 'information_schema')"

/* A field that is NULL takes the sound shop's. */
typedef struct {
    const char *change; /* SQL that runs after the shop is loaded */
    const char *legacy;
    const char *microbatch;
    const char *events_config; /* YAML, as in {loaded_at_field: _loaded_at} */
    const char *users_config;
    const char *flags; /* parted by spaces */
} Migration;

typedef struct {
    Outcome outcome;
    json_t *model; /* of the JSON report */
    const char *url;
} Replayed;

/* Loads the shop afresh, runs `change` on it unless that is NULL, and returns the URL. */
const char *shop_load(const char *change);
/* A project with the shop's sources and no model. A config that is NULL takes the sound shop's. */
void shop_write_sources(const char *folder, const char *events_config, const char *users_config);
/* Loads the shop afresh and writes the project, with models named legacy and microbatch. Returns the URL. */
const char *migration_prepare(Migration migration);
Replayed migration_replay(Migration migration);

/* The first finding with this code, or NULL. */
json_t *replayed_finding(Replayed replayed, const char *code);
/* Each error and warning as "code side rows", with a ! where its fix is verified and a ~ before a warning. */
const char *replayed_causes(Replayed replayed);
/* Exit status 2 with both texts. */
void expect_unchecked(Replayed replayed, const char *cause, const char *next_step);
/* The same, and no table is left beside the shop's. */
void expect_refusal(Replayed replayed, const char *cause, const char *next_step);
/* Exit status 1 for a lookback that the late drill found too short, where that input has no load time. */
void expect_drilled_short(Replayed replayed, const char *input);
/* A string, or any other value as compact JSON. */
const char *json_text_at(const json_t *root, const char *path);

#endif
