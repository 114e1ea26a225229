#include "jinja/parser.h"

#include <string.h>

static void stop(Parser *parser)
{
    parser->failed = true;
    parser->token = parser->next = (Lexeme){.start = parser->previous.start};
}

void parser_fail(Parser *parser, int line, const char *format, ...)
{
    if (!parser->failed) {
        va_list arguments;
        va_start(arguments, format);
        (void)error_set(parser->lexer.err, ERROR_INPUT, "%s", arena_vprintf(parser->arena, format, arguments));
        va_end(arguments);
        (void)error_locate(parser->lexer.err, parser->lexer.file, line);
        stop(parser);
    }
}

void parser_fail_expecting(Parser *parser, const char *wanted)
{
    Lexeme found = parser->token;
    if (found.kind == LEXEME_END) {
        parser_fail(parser, found.line, "expected %s, but the template ends", wanted);
    } else {
        parser_fail(parser, found.line, "expected %s, but found '%.*s'", wanted,
                    found.length > 60 ? 60 : (int)found.length, found.start);
    }
}

Lexeme parser_advance(Parser *parser)
{
    if (parser->failed) {
        return parser->token;
    }
    parser->previous = parser->token;
    parser->token = parser->next;
    if (!lexer_next(&parser->lexer, &parser->next)) {
        stop(parser);
    }
    return parser->previous;
}

bool lexeme_is(Lexeme lexeme, const char *text)
{
    return (lexeme.kind == LEXEME_NAME || lexeme.kind == LEXEME_OPERATOR) && *lexeme.start == *text &&
           lexeme.length == strlen(text) && memcmp(lexeme.start, text, lexeme.length) == 0;
}

bool parser_accept(Parser *parser, const char *text)
{
    bool found = lexeme_is(parser->token, text);
    if (found) {
        parser_advance(parser);
    }
    return found;
}

void parser_expect(Parser *parser, const char *text)
{
    if (!parser_accept(parser, text)) {
        parser_fail_expecting(parser, arena_printf(parser->arena, "'%s'", text));
    }
}

const char *parser_expect_name(Parser *parser)
{
    if (parser->token.kind != LEXEME_NAME) {
        parser_fail_expecting(parser, "a name");
    }
    Lexeme name = parser_advance(parser);
    return arena_strndup(parser->arena, name.start, name.length);
}

bool parser_has_item(Parser *parser, size_t count, const char *closer)
{
    if (count > 0 && !lexeme_is(parser->token, closer) && !parser_accept(parser, ",")) {
        parser_fail_expecting(parser, arena_printf(parser->arena, "',' or '%s'", closer));
    }
    return !parser_accept(parser, closer) && !parser->failed;
}

void parser_nest(Parser *parser)
{
    if (++parser->nesting > JINJA_NESTING_LIMIT) {
        parser_fail(parser, parser->token.line, "blocks and brackets are nested past the limit of %d levels",
                    JINJA_NESTING_LIMIT);
    }
}

void parser_mention(Parser *parser, const char *name, bool sets)
{
    Surroundings *scope = parser->scope;
    if (dict_get(scope->body->mentions, name).kind == VALUE_ABSENT) {
        dict_set(parser->arena, scope->body->mentions, name, value_bool(sets && scope->open_conditions == 0));
    }
    for (; scope && !sets; scope = scope->outer) {
        if (scope->macro && !value_truth(dict_get(scope->body->mentions, name))) {
            scope->macro->reads_varargs |= text_equal(name, "varargs");
            scope->macro->reads_kwargs |= text_equal(name, "kwargs");
            scope->macro->reads_caller |= text_equal(name, "caller");
        }
    }
}

bool jinja_parse(Arena *arena, const JinjaSource *source, const Template **out, Error *err)
{
    if (strnlen(source->text, JINJA_SOURCE_LIMIT + 1) > JINJA_SOURCE_LIMIT) {
        (void)error_set(err, ERROR_INPUT, "the template is larger than the limit of %d MiB", JINJA_SOURCE_LIMIT >> 20);
        return error_locate(err, source->file, 1);
    }
    Parser parser = {.arena = arena,
                     .lexer = lexer_start(arena, source, err),
                     .block_tags = strings_split(arena, source->block_tags ? source->block_tags : "", ' ')};
    parser_advance(&parser);
    parser_advance(&parser);
    Template *template = ARENA_NEW(arena, Template);
    template->body = parse_template(&parser);
    template->file = parser.lexer.file;
    template->definitions = parser.definitions;
    *out = template;
    return !parser.failed;
}

Definitions jinja_definitions(const Template *template)
{
    return template->definitions;
}
