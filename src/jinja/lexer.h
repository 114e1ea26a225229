/* Cuts a template into tokens. Comments, raw blocks and whitespace control end here. */
#ifndef JINJA_LEXER_H
#define JINJA_LEXER_H

#include "jinja/jinja.h"

typedef enum {
    LEXEME_END,
    LEXEME_TEXT,
    LEXEME_PRINT_OPEN,
    LEXEME_PRINT_CLOSE,
    LEXEME_BLOCK_OPEN,
    LEXEME_BLOCK_CLOSE,
    LEXEME_NAME,
    LEXEME_OPERATOR,
    LEXEME_STRING,
    LEXEME_NUMBER,
    LEXEME_UNSUPPORTED, /* a literal that Python reads and we cannot hold: an error only where it is evaluated */
} LexemeKind;

typedef struct {
    LexemeKind kind;
    int line;
    const char *start; /* a slice of the source */
    size_t length;
    Value value; /* of a literal; for LEXEME_UNSUPPORTED, the complaint */
} Lexeme;

typedef struct {
    Arena *arena;
    Error *err;
    const char *file;
    const char *at;
    int line;
    LexemeKind closer; /* of the tag that is open, or LEXEME_END */
    int opened_line;   /* of that tag */
    size_t open_brackets;
} Lexer;

/* The lexer reads its own copy of the source, in which every line ends with \n but the last. */
Lexer lexer_start(Arena *arena, const JinjaSource *source, Error *err);
MUST_CHECK bool lexer_next(Lexer *lexer, Lexeme *out);

#endif
