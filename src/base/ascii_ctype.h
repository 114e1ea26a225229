/* On macOS, the Makefile puts this before every source file. Once the ODBC driver has chosen a UTF-8 locale, <ctype.h>
 * there takes the bytes of a longer character for Latin-1: tolower() would corrupt it, and isspace() cut it apart. */
#ifndef BASE_ASCII_CTYPE_H
#define BASE_ASCII_CTYPE_H

#include <ctype.h>

#define FOR_ASCII(function, otherwise)                     \
    static inline int ascii_##function(int byte)           \
    {                                                      \
        return isascii(byte) ? function(byte) : otherwise; \
    }

FOR_ASCII(isalnum, 0)
FOR_ASCII(isalpha, 0)
FOR_ASCII(isblank, 0)
FOR_ASCII(iscntrl, 0)
FOR_ASCII(isgraph, 0)
FOR_ASCII(islower, 0)
FOR_ASCII(isprint, 0)
FOR_ASCII(ispunct, 0)
FOR_ASCII(isspace, 0)
FOR_ASCII(isupper, 0)
FOR_ASCII(tolower, byte)
FOR_ASCII(toupper, byte)

#define isalnum ascii_isalnum
#define isalpha ascii_isalpha
#define isblank ascii_isblank
#define iscntrl ascii_iscntrl
#define isgraph ascii_isgraph
#define islower ascii_islower
#define isprint ascii_isprint
#define ispunct ascii_ispunct
#define isspace ascii_isspace
#define isupper ascii_isupper
#define tolower ascii_tolower
#define toupper ascii_toupper

#endif
