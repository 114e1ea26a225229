/* Jinja templates, run as by Jinja's sandbox with the `do` and loop control extensions.
 *
 *     const Template *template;
 *     JinjaOutput output;
 *     Jinja *jinja = jinja_start(&render_arena, &host, err);
 *     ok = jinja_parse(&project_arena, &source, &template, err) && jinja_render(jinja, template, &output);
 */
#ifndef JINJA_JINJA_H
#define JINJA_JINJA_H

#include "jinja/value.h"

/* Past any of these a template is refused. All but the first two hold for one Jinja as a whole. */
enum {
    JINJA_SOURCE_LIMIT = 16 << 20, /* bytes of one template */
    JINJA_NESTING_LIMIT = 100,     /* blocks and brackets inside each other */
    JINJA_RECURSION_LIMIT = 200,   /* macro calls inside each other; also containers inside each other */
    JINJA_DEPTH_LIMIT = 3000,      /* statements and expressions under way at once, through all macro calls */
    JINJA_LENGTH_LIMIT = 1000000,  /* items of a list, and so of a loop */
    JINJA_STEP_LIMIT = 20000000,   /* statements, expressions and items visited */
    JINJA_TEXT_LIMIT = 32 << 20,   /* bytes of the output, or of any string */
    JINJA_MEMORY_LIMIT = 512 << 20 /* bytes by which the arena grows */
};

/* ---- Parsing. A Template never changes, so any number of renders and threads may share it. ---- */

typedef struct Template Template;

typedef struct {
    const char *text;
    const char *file; /* for errors and origins; may be NULL */
    int first_line;   /* of `text` in that file; 0 means 1 */
    /* Further block tags, parted by spaces: "snapshot docs" accepts {% snapshot NAME ... %} ... {% endsnapshot %}.
     * Such a block prints nothing and is listed as a Definition. */
    const char *block_tags;
} JinjaSource;

/* A macro, or a block of `block_tags`, at the top level of a template. */
typedef struct {
    const char *tag; /* "macro", or one of block_tags */
    const char *name;
    const char *file;
    int line;
    const char *source; /* from its opening tag through its closing tag */
    const char *body;   /* what stands between the two */
    int body_line;
    const struct Statement *statement;
} Definition;
typedef LIST(Definition) Definitions;

/* Copies what it needs of `source`. An error has the file and line. */
MUST_CHECK bool jinja_parse(Arena *arena, const JinjaSource *source, const Template **out, Error *err);
Definitions jinja_definitions(const Template *template);
/* Whether the text holds {{, {% or {#. */
bool jinja_has_tags(const char *text);

/* ---- Rendering ---- */

typedef struct {
    void *context;
    /* Asked once for each name that no scope defines, before range, dict, namespace, cycler and joiner. Leaves *out
     * ABSENT for a name that it does not know. May be NULL. */
    bool (*global)(Jinja *jinja, void *context, const char *name, Value *out);
    const Native *filters; /* beside the standard ones; their `data` is `context`. May be NULL. */
    bool lenient;          /* an attribute, item or call of Undefined is Undefined and no error */
    Instant now;           /* for datetime.now() and its kin; the local zone is UTC */
} JinjaHost;

/* The output from `offset` up to the next origin was written here. */
typedef struct {
    size_t offset;
    const char *file;
    int line;      /* of the first byte */
    bool verbatim; /* template text, whose lines count on; else the value of an expression */
} JinjaOrigin;

typedef struct {
    const char *text;
    LIST(JinjaOrigin) origins;
} JinjaOutput;

/* Cheap. All that the render makes lives in `arena`; failures go to `err`, with the file and line. A Jinja may render
 * several templates, also from inside a native function; they share its globals and limits. */
NEVER_NULL Jinja *jinja_start(Arena *arena, const JinjaHost *host, Error *err);
MUST_CHECK bool jinja_render(Jinja *jinja, const Template *template, JinjaOutput *out);
/* The value itself where the template prints one expression and nothing else; otherwise its output as a string. */
MUST_CHECK bool jinja_evaluate(Jinja *jinja, const Template *template, Value *out);
/* Defines or replaces a global. */
void jinja_set_global(Jinja *jinja, const char *name, Value value);
/* A global, as a template would find it; ABSENT where there is none. */
MUST_CHECK bool jinja_global(Jinja *jinja, const char *name, Value *out);
/* A definition as a callable value. Its body sees its arguments and the globals, and nothing else of its file. */
Value jinja_macro(Arena *arena, const Definition *definition);
/* "datetime", "re", "pytz" or "itertools"; ABSENT for any other name. */
Value jinja_module(Arena *arena, const char *name);

/* ---- For native functions and hooks ---- */

NEVER_NULL Arena *jinja_arena(const Jinja *jinja);
/* A native function may fill it and return false; the file and line are added where they are missing. */
NEVER_NULL Error *jinja_error(const Jinja *jinja);
void *jinja_context(const Jinja *jinja);
/* Where the call, or whatever else is being evaluated, is written. */
void jinja_where(const Jinja *jinja, const char **file, int *line);
/* Fails there with ERROR_INPUT. Returns false. */
PRINTF_LIKE(2, 3) bool jinja_fail(Jinja *jinja, const char *format, ...);
/* `return jinja_return(jinja, value);` unwinds to the nearest macro call, past any call block, and makes `value` its
 * result. Outside a macro it is an error. */
MUST_CHECK bool jinja_return(Jinja *jinja, Value value);

#ifdef __clang_analyzer__
#define jinja_fail(...) (jinja_fail(__VA_ARGS__), false)
#endif

#endif
