#include "dbt/version.h"

#include "base/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    NEWEST_OF_DBT_1 = 12
};

static int read_number(const char **at)
{
    size_t length = strspn(*at, "0123456789");
    int number = length > 0 && length < 4 ? (int)strtol(*at, NULL, 10) : -1;
    *at += length;
    return number;
}

bool version_parse(Arena *arena, const char *text, DbtVersion *out)
{
    text += tolower((unsigned char)*text) == 'v';
    const char *at = text;
    int major = read_number(&at);
    int minor = major == 1 ? NEWEST_OF_DBT_1 : 0;
    if (*at == '.') {
        at++;
        minor = read_number(&at);
    }
    if (major < 1 || major > 2 || minor < 0 || (*at && (*at != '.' || !isdigit((unsigned char)at[1])))) {
        return false;
    }
    *out = (DbtVersion){*at ? arena_strdup(arena, text) : arena_printf(arena, "%d.%d.0", major, minor), major, minor};
    return true;
}

/* It is needed before the project loads, and parsing a large manifest twice would take seconds. The key cannot occur
 * within a string, where its quotes would be escaped. */
DbtVersion version_of_manifest(Arena *arena, const char *path)
{
    static const char KEY[] = "\"dbt_version\"";
    Arena scratch = {0};
    DbtVersion version = {0};
    Error unreadable;
    const char *text = NULL;
    const char *key = file_read_raw(&scratch, path, &text, &unreadable) ? strstr(text, KEY) : NULL;
    const char *value = key ? key + strlen(KEY) + strspn(key + strlen(KEY), ": \t\r\n\"") : "";
    bool known = version_parse(arena, arena_strndup(&scratch, value, strcspn(value, "\"")), &version);
    arena_release(&scratch);
    return known ? version : (DbtVersion){0};
}

bool version_has_1_12_files(DbtVersion version)
{
    return version.major != 1 || version.minor >= 12;
}

bool version_is_2(DbtVersion version)
{
    return version.major == 2;
}
