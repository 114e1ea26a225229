#include "jinja/lexer.h"

#include "jinja/unicode.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

Lexer lexer_start(Arena *arena, const JinjaSource *source, Error *err)
{
    char *text = arena_strndup(arena, source->text, strlen(source->text));
    size_t length = 0;
    for (const char *at = source->text; *at; at++) {
        at += at[0] == '\r' && at[1] == '\n';
        text[length++] = (char)(*at == '\r' ? '\n' : *at);
    }
    text[length - (length > 0 && text[length - 1] == '\n')] = '\0';
    return (Lexer){.arena = arena,
                   .err = err,
                   .file = arena_strdup(arena, source->file),
                   .at = text,
                   .line = source->first_line ? source->first_line : 1};
}

static bool fail(Lexer *lexer, int line, const char *message)
{
    (void)error_set(lexer->err, ERROR_INPUT, "%s", message);
    return error_locate(lexer->err, lexer->file, line);
}

static bool among(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static bool starts(const char *at, const char *prefix)
{
    return strncmp(at, prefix, strlen(prefix)) == 0;
}

static void move_to(Lexer *lexer, const char *place)
{
    for (; lexer->at < place; lexer->at++) {
        lexer->line += *lexer->at == '\n';
    }
}

static bool emit(Lexer *lexer, LexemeKind kind, const char *end, Lexeme *out)
{
    out->kind = kind;
    out->line = lexer->line;
    out->start = lexer->at;
    out->length = (size_t)(end - lexer->at);
    move_to(lexer, end);
    return true;
}

static const char *past_spaces(const char *at)
{
    for (const char *next = at; *next && unicode_is_space(utf8_next(&next));) {
        at = next;
    }
    return at;
}

/* ---- Between tags ---- */

static const char *next_tag(const char *at)
{
    while (*(at += strcspn(at, "{")) && !among(at[1], "{%#")) {
        at++;
    }
    return at;
}

bool jinja_has_tags(const char *text)
{
    return *next_tag(text) != '\0';
}

/* Where text goes on after a tag that holds only `word`; NULL for any other tag. */
static const char *past_bare_tag(const char *tag, const char *word)
{
    const char *at = tag[1] == '%' ? past_spaces(tag + 2 + among(tag[2], "-+")) : "";
    if (!starts(at, word)) {
        return NULL;
    }
    at = past_spaces(at + strlen(word));
    at += *at == '+';
    return starts(at, "-%}") ? past_spaces(at + 3) : starts(at, "%}") ? at + 2 : NULL;
}

static void emit_text_before(Lexer *lexer, const char *tag, Lexeme *out)
{
    const char *end = tag;
    while (*tag && tag[2] == '-' && end > lexer->at) {
        const char *last = utf8_previous(lexer->at, end);
        if (!unicode_is_space(utf8_next(&(const char *){last}))) {
            break;
        }
        end = last;
    }
    emit(lexer, LEXEME_TEXT, end, out);
    move_to(lexer, tag);
}

static bool read_raw(Lexer *lexer, const char *content, Lexeme *out)
{
    const char *tag = next_tag(content);
    while (*tag && !past_bare_tag(tag, "endraw")) {
        tag = next_tag(tag + 1);
    }
    if (!*tag) {
        return fail(lexer, lexer->line, "this {% raw %} has no {% endraw %}");
    }
    move_to(lexer, content);
    emit_text_before(lexer, tag, out);
    move_to(lexer, past_bare_tag(tag, "endraw"));
    return true;
}

/* A comment gives empty text. */
static bool read_comment(Lexer *lexer, Lexeme *out)
{
    const char *content = lexer->at + 2 + among(lexer->at[2], "-+");
    const char *end = content;
    while (*(end += strcspn(end, "#")) && end[1] != '}') {
        end++;
    }
    if (!*end) {
        return fail(lexer, lexer->line, "this comment has no #}");
    }
    emit(lexer, LEXEME_TEXT, lexer->at, out);
    move_to(lexer, end > content && end[-1] == '-' ? past_spaces(end + 2) : end + 2);
    return true;
}

static bool read_outside(Lexer *lexer, Lexeme *out)
{
    const char *tag = next_tag(lexer->at);
    if (tag > lexer->at) {
        emit_text_before(lexer, tag, out);
        return true;
    }
    if (!*tag) {
        return emit(lexer, LEXEME_END, tag, out);
    }
    if (tag[1] == '#') {
        return read_comment(lexer, out);
    }
    const char *content = past_bare_tag(tag, "raw");
    if (content) {
        return read_raw(lexer, content, out);
    }
    lexer->closer = tag[1] == '%' ? LEXEME_BLOCK_CLOSE : LEXEME_PRINT_CLOSE;
    lexer->opened_line = lexer->line;
    return emit(lexer, tag[1] == '%' ? LEXEME_BLOCK_OPEN : LEXEME_PRINT_OPEN, tag + 2 + among(tag[2], "-+"), out);
}

/* ---- Inside tags ---- */

static bool unsupported(Lexer *lexer, const char *end, const char *complaint, Lexeme *out)
{
    out->value = value_string(complaint);
    return emit(lexer, LEXEME_UNSUPPORTED, end, out);
}

static const char *past_digits(const char *at, const char *digits)
{
    while (among(*at, digits)) {
        at += at[1] == '_' && among(at[2], digits) ? 2 : 1;
    }
    return at;
}

static const char *past_real(const char *whole_end)
{
    const char *at = whole_end;
    if (*at == '.' && among(at[1], DIGITS)) {
        at = past_digits(at + 1, DIGITS);
    }
    const char *exponent = among(*at, "eE") ? at + 1 + among(at[1], "+-") : "";
    return among(*exponent, DIGITS) ? past_digits(exponent, DIGITS) : at;
}

static const char *without_underscores(Arena *arena, const char *start, const char *end)
{
    return text_replace(arena, arena_strndup(arena, start, (size_t)(end - start)), "_", "");
}

static bool read_number(Lexer *lexer, Lexeme *out)
{
    static const struct {
        const char *letters;
        const char *digits;
        int base;
    } prefixes[] = {{"xX", HEX_DIGITS, 16}, {"oO", "01234567", 8}, {"bB", "01", 2}};
    const char *start = lexer->at;
    const char *end = past_digits(start, DIGITS);
    /* After a dot it is an index, as in `pairs.0.1`. */
    if (start[-1] != '.' && past_real(end) > end) {
        out->value = value_float(strtod(without_underscores(lexer->arena, start, past_real(end)), NULL));
        return emit(lexer, LEXEME_NUMBER, past_real(end), out);
    }
    int base = 10;
    end = *start == '0' ? past_digits(start, "0") : end;
    for (size_t i = 0; base == 10 && *start == '0' && i < COUNT_OF(prefixes); i++) {
        if (among(start[1], prefixes[i].letters) && among(start[2], prefixes[i].digits)) {
            start += 2;
            end = past_digits(start, prefixes[i].digits);
            base = prefixes[i].base;
        }
    }
    const char *digits = without_underscores(lexer->arena, start, end);
    errno = 0;
    out->value = value_int(strtoll(digits, NULL, base));
    return errno ? unsupported(lexer, end, "integers beyond 64 bits are not supported", out)
                 : emit(lexer, LEXEME_NUMBER, end, out);
}

/* The character that a numbered escape names, after its backslash; negative where digits are missing. */
static int64_t read_code(const char **at)
{
    bool octal = among(**at, "01234567");
    size_t wanted = octal ? 3 : **at == 'x' ? 2 : **at == 'u' ? 4 : 8;
    char digits[9] = {0};
    size_t count = 0;
    for (*at += !octal; count < wanted && among(**at, octal ? "01234567" : HEX_DIGITS); count++) {
        digits[count] = *(*at)++;
    }
    return octal || count == wanted ? strtoll(digits, NULL, octal ? 8 : 16) : -1;
}

static bool read_string(Lexer *lexer, Lexeme *out)
{
    static const char letters[] = "\\'\"abfnrtv";
    Text text = {.arena = lexer->arena};
    bool storable = true;
    const char *at = lexer->at + 1;
    while (*at != *lexer->at) {
        if (!*at) {
            return fail(lexer, lexer->line, "this string has no closing quote");
        }
        if (*at == '\\' && among(at[1], letters)) {
            text_add_char(&text, "\\'\"\a\b\f\n\r\t\v"[strchr(letters, at[1]) - letters]);
            at += 2;
        } else if (*at == '\\' && among(at[1], "\nN")) {
            storable &= at[1] == '\n';
            at += 2;
        } else if (*at == '\\' && among(at[1], "01234567xuU")) {
            at++;
            int64_t code = read_code(&at);
            if (code < 0) {
                return fail(lexer, lexer->line, "a \\x, \\u or \\U escape in this string lacks digits");
            }
            storable &= unicode_is_storable(code);
            utf8_add(&text, storable ? (uint32_t)code : '?');
        } else {
            text_add_char(&text, *at++);
        }
    }
    out->value = value_string(text_string(&text));
    return storable ? emit(lexer, LEXEME_STRING, at + 1, out)
                    : unsupported(lexer, at + 1, "NUL, surrogates and \\N{...} in a string are not supported", out);
}

static bool read_operator(Lexer *lexer, Lexeme *out)
{
    const char *at = lexer->at;
    if (!among(*at, "+-*/%~[](){}=<>.:|,;") && !starts(at, "!=")) {
        int length = (int)(utf8_skip(at, 1) - at);
        return fail(lexer, lexer->line, arena_printf(lexer->arena, "unexpected character '%.*s'", length, at));
    }
    lexer->open_brackets += among(*at, "([{");
    lexer->open_brackets -= among(*at, ")]}") && lexer->open_brackets > 0;
    bool paired = (among(*at, "*/") && at[1] == *at) || (among(*at, "=!<>") && at[1] == '=');
    return emit(lexer, LEXEME_OPERATOR, at + 1 + paired, out);
}

static bool read_inside(Lexer *lexer, Lexeme *out)
{
    move_to(lexer, past_spaces(lexer->at));
    const char *at = lexer->at;
    const char *closer = lexer->closer == LEXEME_BLOCK_CLOSE ? "%}" : "}}";
    if (!*at) {
        return fail(lexer, lexer->opened_line, arena_printf(lexer->arena, "this tag has no %s", closer));
    }
    bool marked = *at == '-' || (*at == '+' && lexer->closer == LEXEME_BLOCK_CLOSE);
    if (lexer->open_brackets == 0 && starts(at + marked, closer)) {
        emit(lexer, lexer->closer, at + marked + 2, out);
        move_to(lexer, *at == '-' ? past_spaces(lexer->at) : lexer->at);
        lexer->closer = LEXEME_END;
        return true;
    }
    if (among(*at, DIGITS)) {
        return read_number(lexer, out);
    }
    if (among(*at, "'\"")) {
        return read_string(lexer, out);
    }
    for (const char *next = at; *next && unicode_is_word(utf8_next(&next));) {
        at = next;
    }
    return at > lexer->at ? emit(lexer, LEXEME_NAME, at, out) : read_operator(lexer, out);
}

bool lexer_next(Lexer *lexer, Lexeme *out)
{
    *out = (Lexeme){0};
    return lexer->closer == LEXEME_END ? read_outside(lexer, out) : read_inside(lexer, out);
}
