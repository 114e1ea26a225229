/* Python counts characters where our strings hold UTF-8. A stray byte counts as part of the character before it. */
#ifndef JINJA_UNICODE_H
#define JINJA_UNICODE_H

#include "base/text.h"

enum {
    UNICODE_LAST = 0x10FFFF
};

/* Reads a character and steps over it. *at must not be the end of the string. */
uint32_t utf8_next(const char **at);
const char *utf8_previous(const char *start, const char *at);
/* Stops at the end of the string. */
const char *utf8_skip(const char *at, size_t characters);
size_t utf8_count(const char *start, size_t bytes);
/* NULL where these bytes do not hold the character. */
const char *utf8_find_last(const char *start, size_t bytes, char ascii);
void utf8_add(Text *text, uint32_t character);
/* Whether our strings can hold it: NUL and surrogates they cannot. */
bool unicode_is_storable(int64_t character);

bool unicode_is_space(uint32_t character);
bool unicode_is_digit(uint32_t character);
bool unicode_is_letter(uint32_t character);
bool unicode_is_word(uint32_t character); /* a letter, a digit or _ */
bool unicode_is_upper(uint32_t character);
bool unicode_is_lower(uint32_t character);
bool unicode_is_printable(uint32_t character);
void unicode_add_upper(Text *text, uint32_t character);
void unicode_add_lower(Text *text, uint32_t character);

#endif
