#include "model/names.h"

#include "sql/token.h"

#include <ctype.h>

static Token next_word(const char *at)
{
    while (*at && !isalnum((unsigned char)*at)) {
        at++;
    }
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) &&
           !(length && isupper((unsigned char)at[length]) && islower((unsigned char)at[length - 1]))) {
        length++;
    }
    return (Token){.kind = TOKEN_WORD, .start = at, .length = length};
}

bool name_has_word(const char *name, const char *words)
{
    for (Token word = next_word(name); word.length; word = next_word(word.start + word.length)) {
        if (token_in(word, words)) {
            return true;
        }
    }
    return false;
}

static Token last_word(const char *name)
{
    Token last = next_word(name);
    for (Token word = last; word.length; word = next_word(word.start + word.length)) {
        last = word;
    }
    return last;
}

Role name_role(const char *name)
{
    Token last = last_word(name);
    if (token_in(last, "id key number num seq sequence height offset version index uuid sk pk slot nonce")) {
        return name_has_word(name, "date") ? ROLE_UNKNOWN : ROLE_ID;
    }
    if (token_in(last, "precision format diff delta count by name type zone seconds minutes ms flag status amount") ||
        token_in(next_word(name), "is has num n total avg days") || name_has_word(name, "of since duration spent")) {
        return ROLE_UNKNOWN;
    }
    bool timed = name_has_word(name, "date time timestamp datetime ts tstamp dt dttm logdate createddate") ||
                 token_in(last, "at on day hour week month period utc ds");
    if (token_in(last, "updated modified changed systemmodstamp lastmodifieddate lastmodified") ||
        (timed && name_has_word(name, "updated update modified changed edited"))) {
        return ROLE_UPDATE_TIME;
    }
    if (token_in(last, "loaded synced inserted ingested partitiontime partitiondate") ||
        (timed && name_has_word(name, "loaded load synced sync inserted insert ingested ingestion ingest received etl "
                                      "elt extracted emitted batched imported uploaded uuid"))) {
        return ROLE_LOAD_TIME;
    }
    return timed || token_in(last, "created occurred") ? ROLE_EVENT_TIME : ROLE_UNKNOWN;
}

const char *name_unquoted(Arena *arena, const char *name)
{
    return text_replace(arena, text_replace(arena, name, "\"", ""), "`", "");
}

bool role_is_time(Role role)
{
    return role == ROLE_EVENT_TIME || role == ROLE_LOAD_TIME || role == ROLE_UPDATE_TIME;
}
