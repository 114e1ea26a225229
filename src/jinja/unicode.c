#include "jinja/unicode.h"

#include <locale.h>
#include <pthread.h>
#include <wctype.h>

#ifdef __APPLE__
#include <xlocale.h>
#endif

enum {
    SHARP_S = 0xDF,
    DOTTED_CAPITAL_I = 0x130
};

static bool continues(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

uint32_t utf8_next(const char **at)
{
    uint32_t character = (unsigned char)*(*at)++;
    if (character >= 0xC0) {
        character &= character >= 0xF0 ? 0x07 : character >= 0xE0 ? 0x0F : 0x1F;
    }
    while (continues(**at)) {
        character = character << 6 | ((unsigned char)*(*at)++ & 0x3F);
    }
    return unicode_is_storable(character) ? character : 0xFFFD;
}

const char *utf8_previous(const char *start, const char *at)
{
    do {
        at--;
    } while (at > start && continues(*at));
    return at;
}

const char *utf8_skip(const char *at, size_t characters)
{
    for (; *at && characters > 0; characters--) {
        utf8_next(&at);
    }
    return at;
}

size_t utf8_count(const char *start, size_t bytes)
{
    size_t count = 0;
    for (size_t i = 0; i < bytes; i++) {
        count += i == 0 || !continues(start[i]);
    }
    return count;
}

const char *utf8_find_last(const char *start, size_t bytes, char ascii)
{
    while (bytes > 0 && start[bytes - 1] != ascii) {
        bytes--;
    }
    return bytes > 0 ? start + bytes - 1 : NULL;
}

void utf8_add(Text *text, uint32_t character)
{
    static const uint32_t leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int tail = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    text_add_char(text, (char)(leads[tail] | character >> (6 * tail)));
    while (tail-- > 0) {
        text_add_char(text, (char)(0x80 | (character >> (6 * tail) & 0x3F)));
    }
}

bool unicode_is_storable(int64_t character)
{
    return character > 0 && character <= UNICODE_LAST && (character < 0xD800 || character > 0xDFFF);
}

static locale_t tables;

static void load_tables(void)
{
    /* Older releases of macOS and of glibc lack the first. */
    static const char *const NAMES[] = {"C.UTF-8", "en_US.UTF-8", "C"};
    for (size_t i = 0; !tables && i < COUNT_OF(NAMES); i++) {
        tables = newlocale(LC_CTYPE_MASK, NAMES[i], NULL);
    }
}

static locale_t unicode_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_tables);
    return tables;
}

bool unicode_is_space(uint32_t character)
{
    if (character < 0x80) {
        return (character >= '\t' && character <= '\r') || (character >= 0x1C && character <= ' ');
    }
    /* C leaves out the spaces that forbid a line break. */
    return character == 0x85 || character == 0xA0 || character == 0x2007 || character == 0x202F ||
           iswspace_l((wint_t)character, unicode_tables());
}

bool unicode_is_digit(uint32_t character)
{
    return character >= '0' && character <= '9';
}

bool unicode_is_letter(uint32_t character)
{
    return iswalpha_l((wint_t)character, unicode_tables());
}

bool unicode_is_word(uint32_t character)
{
    return character == '_' || iswalnum_l((wint_t)character, unicode_tables());
}

bool unicode_is_upper(uint32_t character)
{
    return iswupper_l((wint_t)character, unicode_tables());
}

bool unicode_is_lower(uint32_t character)
{
    return iswlower_l((wint_t)character, unicode_tables());
}

bool unicode_is_printable(uint32_t character)
{
    bool invisible = character == 0xAD || character == 0xFEFF || (character >= 0x200B && character <= 0x200F);
    return character == ' ' ||
           (!invisible && !unicode_is_space(character) && iswprint_l((wint_t)character, unicode_tables()));
}

void unicode_add_upper(Text *text, uint32_t character)
{
    if (character == SHARP_S) {
        text_add(text, "SS");
    } else {
        utf8_add(text, (uint32_t)towupper_l((wint_t)character, unicode_tables()));
    }
}

void unicode_add_lower(Text *text, uint32_t character)
{
    if (character == DOTTED_CAPITAL_I) {
        text_add(text, "i\u0307");
    } else {
        utf8_add(text, (uint32_t)towlower_l((wint_t)character, unicode_tables()));
    }
}
