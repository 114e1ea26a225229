/* dbt opens a new connection for each model and each batch, so a session setting lasts for one of them. */
#ifndef REPLAY_SESSION_H
#define REPLAY_SESSION_H

#include "replay/player.h"
#include "sql/statement.h"

/* Gives each version a connection of its own, where the engine allows. */
MUST_CHECK bool session_connect(Replay *replay, Error *err);
void session_disconnect(Replay *replay);
/* Replaces the version's connection if a setting has changed it. */
MUST_CHECK bool session_renew(const Replay *replay, Version *version, Error *err);

/* Runs a setting for the rest of the player's step. */
MUST_CHECK bool session_set(Player *player, const char *statement, Error *err);
/* Notes a read that may change a setting through a function. */
void session_watch(Player *player, const char *statement);
/* On an engine with one connection, puts the player's settings back. */
MUST_CHECK bool session_restore(Player *player, Error *err);

#endif
