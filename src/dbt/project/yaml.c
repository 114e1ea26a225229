#include "dbt/project/yaml.h"

#include "base/secret.h"
#include "dbt/project/yaml_scalar.h"
#include "dbt/project/yaml_types.h"
#include "jinja/jinja.h"

#include <string.h>
#include <yaml.h>

typedef struct {
    Arena *arena;
    const char *text;
    Yaml *yaml;
    Error *err;
    yaml_parser_t parser;
    yaml_event_t event;
    json_t *anchors; /* name: [value, its count of values, its height] */
    int64_t values;
    int deepest; /* within the value being read */
} Reader;

static bool fail(Reader *reader, yaml_mark_t mark, const char *problem)
{
    error_set(reader->err, ERROR_INPUT, "not valid YAML: %s", problem);
    return error_locate(reader->err, reader->yaml->file, (int)mark.line + 1);
}

/* Two of the usual causes cannot be seen in an editor. */
static const char *advice(const Reader *reader)
{
    if (strstr(reader->text, "\xC2\xA0")) {
        return "The file holds a no-break space (U+00A0), as text pasted from a web page may; type a plain space.";
    }
    return strstr(reader->text, "\n\t") ? "The file is indented with tabs; YAML takes only spaces."
                                        : "Check the indentation, and quote a value that holds Jinja or a colon.";
}

static bool advance(Reader *reader)
{
    yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(parser, &reader->event)) {
        return true;
    }
    if (parser->error == YAML_READER_ERROR) {
        error_set(reader->err, ERROR_INPUT, "not valid YAML: %s at byte %zu", parser->problem, parser->problem_offset);
        error_hint(reader->err, "Save the file as UTF-8.");
        return error_locate(reader->err, reader->yaml->file, 0);
    }
    const char *context = parser->context ? parser->context : "here";
    fail(reader, parser->problem_mark, arena_printf(reader->arena, "%s %s", parser->problem, context));
    return error_hint(reader->err, "%s", advice(reader));
}

static void note_line(Reader *reader, const json_t *value)
{
    uintptr_t address = (uintptr_t)value;
    json_object_setn_new_nocheck(reader->yaml->lines, (const char *)&address, sizeof(address),
                                 json_integer((json_int_t)reader->event.start_mark.line + 1));
}

int yaml_line(const Yaml *yaml, const json_t *value)
{
    uintptr_t address = (uintptr_t)value;
    return (int)json_integer_value(json_object_getn(yaml->lines, (const char *)&address, sizeof(address)));
}

static bool count_values(Reader *reader, int64_t count, int depth)
{
    reader->values += count;
    reader->deepest = depth > reader->deepest ? depth : reader->deepest;
    if (depth > YAML_NESTING_LIMIT) {
        error_set(reader->err, ERROR_INPUT, "YAML is nested deeper than the limit of %d", YAML_NESTING_LIMIT);
    } else if (reader->values > YAML_VALUE_LIMIT) {
        error_set(reader->err, ERROR_INPUT, "with its anchors spelled out, the YAML is past the limit of %s",
                  text_count(reader->arena, YAML_VALUE_LIMIT, "value"));
    } else {
        return true;
    }
    return error_locate(reader->err, reader->yaml->file, (int)reader->event.start_mark.line + 1);
}

/* Each of these starts at a value's first event and ends at its last. *out is a new reference, also on failure. */
static bool read_value(Reader *reader, int depth, json_t **out);

static json_t *read_scalar(Reader *reader)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    const char *tag = (const char *)reader->event.data.scalar.tag;
    bool typed = tag ? !text_equal(tag, YAML_STR_TAG) : reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    json_t *value = typed ? yaml_plain_scalar(reader->arena, text) : json_string_nocheck(text);
    if (typed && json_is_string(value) && yaml_is_beyond_json(text)) {
        yaml_types_note_scalar(reader->yaml->types, value);
    }
    if (jinja_has_tags(text)) {
        note_line(reader, value);
    }
    return value;
}

static bool read_sequence(Reader *reader, int depth, json_t **out)
{
    *out = json_array();
    bool ok = advance(reader);
    while (ok && reader->event.type != YAML_SEQUENCE_END_EVENT) {
        json_t *item = NULL;
        ok = read_value(reader, depth + 1, &item) && advance(reader);
        json_array_append_new(*out, item);
    }
    return ok;
}

static void add_keys(Reader *reader, json_t *mapping, json_t *more)
{
    json_object_update(mapping, more);
    yaml_types_inherit(reader->yaml->types, mapping, reader->yaml->types, more);
}

/* `<<`: the earlier of several mappings wins, and the keys of the later come first. */
static bool merge(Reader *reader, yaml_mark_t mark, json_t *mapping, json_t *merged)
{
    bool many = json_is_array(merged);
    for (size_t i = many ? json_array_size(merged) : 1; i-- > 0;) {
        json_t *more = many ? json_array_get(merged, i) : merged;
        if (!json_is_object(more)) {
            return fail(reader, mark, "<< takes a mapping or a list of mappings");
        }
        add_keys(reader, mapping, more);
    }
    return true;
}

static bool read_pair(Reader *reader, int depth, json_t *merged, json_t *own)
{
    yaml_mark_t mark = reader->event.start_mark;
    bool scalar = reader->event.type == YAML_SCALAR_EVENT;
    const char *name = scalar ? arena_strdup(reader->arena, (const char *)reader->event.data.scalar.value) : NULL;
    json_t *key = NULL;
    json_t *value = NULL;
    bool ok = read_value(reader, depth, &key);
    name = name ? name : json_scalar(reader->arena, key);
    if (ok && !name) {
        fail(reader, mark, "a key must be text");
        ok = error_hint(reader->err, "Quote a value that starts with {{.");
    }
    ok = ok && advance(reader) && read_value(reader, depth, &value);
    if (ok && text_equal(name, "<<")) {
        ok = merge(reader, mark, merged, value);
    } else if (ok) {
        json_object_set_nocheck(own, name, value);
        yaml_types_note_key(reader->yaml->types, own, name, key);
    }
    json_decref(key);
    json_decref(value);
    return ok;
}

static bool read_mapping(Reader *reader, int depth, json_t **out)
{
    *out = json_object();
    note_line(reader, *out);
    json_t *own = json_object(); /* these win over merged keys, wherever they stand */
    bool ok = advance(reader);
    while (ok && reader->event.type != YAML_MAPPING_END_EVENT) {
        ok = read_pair(reader, depth + 1, *out, own) && advance(reader);
    }
    add_keys(reader, *out, own);
    json_decref(own);
    return ok;
}

static bool read_alias(Reader *reader, int depth, json_t **out)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const json_t *anchor = json_object_get(reader->anchors, name);
    if (!anchor) {
        /* The name is not repeated: it may be a password that starts with a star. */
        fail(reader, reader->event.start_mark, "a value starts with *, and no anchor of that name stands before it");
        return error_hint(reader->err, "Put the value in quotes if it is text.");
    }
    *out = json_incref(json_array_get(anchor, 0));
    return count_values(reader, json_integer_value(json_array_get(anchor, 1)),
                        depth + (int)json_integer_value(json_array_get(anchor, 2)));
}

static const char *anchor_of(Arena *arena, const yaml_event_t *event)
{
    const yaml_char_t *name = event->type == YAML_SCALAR_EVENT           ? event->data.scalar.anchor
                              : event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
                                                                         : event->data.mapping_start.anchor;
    return arena_strdup(arena, (const char *)name);
}

static bool read_value(Reader *reader, int depth, json_t **out)
{
    yaml_event_type_t type = reader->event.type;
    if (type == YAML_ALIAS_EVENT) {
        return read_alias(reader, depth, out);
    }
    const char *anchor = anchor_of(reader->arena, &reader->event);
    int64_t values_before = reader->values;
    int deepest_before = reader->deepest;
    reader->deepest = depth;
    bool ok = count_values(reader, 1, depth);
    if (ok && type == YAML_SCALAR_EVENT) {
        *out = read_scalar(reader);
    } else if (ok) {
        ok = type == YAML_SEQUENCE_START_EVENT ? read_sequence(reader, depth, out) : read_mapping(reader, depth, out);
    }
    if (ok && anchor) {
        json_t *entry = json_pack("[OIi]", *out, (json_int_t)(reader->values - values_before), reader->deepest - depth);
        json_object_set_new_nocheck(reader->anchors, anchor, entry);
    }
    reader->deepest = deepest_before > reader->deepest ? deepest_before : reader->deepest;
    return ok;
}

static bool skip_to(Reader *reader, yaml_event_type_t type)
{
    bool ok = true;
    while (ok && reader->event.type != type && reader->event.type != YAML_STREAM_END_EVENT) {
        ok = advance(reader);
    }
    return ok;
}

static bool read_document(Reader *reader, json_t **out)
{
    if (!skip_to(reader, YAML_DOCUMENT_START_EVENT)) {
        return false;
    }
    if (reader->event.type == YAML_STREAM_END_EVENT) {
        *out = json_null();
        return true;
    }
    return advance(reader) && read_value(reader, 0, out) && skip_to(reader, YAML_DOCUMENT_START_EVENT) &&
           (reader->event.type == YAML_STREAM_END_EVENT ||
            fail(reader, reader->event.start_mark, "a second document starts here, and dbt takes only one"));
}

bool yaml_parse(Arena *arena, const char *file, const char *text, Yaml *out, Error *err)
{
    Arena scratch = {0};
    *out = (Yaml){.file = file, .lines = json_adopt(arena, json_object()), .types = json_adopt(arena, json_object())};
    Reader reader = {
        .arena = &scratch, .text = text, .yaml = out, .err = err, .anchors = json_adopt(&scratch, json_object())};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, strlen(text));
    bool ok = read_document(&reader, &out->root);
    json_adopt(arena, out->root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    arena_release(&scratch);
    return ok;
}

bool yaml_parse_mapping(Arena *arena, const char *file, const char *text, Yaml *out, Error *err)
{
    if (!yaml_parse(arena, file, text, out, err)) {
        return false;
    }
    if (!json_is_object(out->root) && !json_is_null(out->root)) {
        error_set(err, ERROR_INPUT, "expected keys with values, as in `name: value`");
        return error_locate(err, file, 0);
    }
    return true;
}

typedef struct {
    Arena *arena;
    const Yaml *yaml;
    SettingScope scope;
    Error *err;
    bool failed;
} Rendering;

static bool stays_unrendered(const char *key)
{
    static const char *const KEYS[] = {"description", "tests",    "data_tests", "tables",   "loaded_at_query",
                                       "pre-hook",    "pre_hook", "post-hook",  "post_hook"};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        if (text_equal(key + strspn(key, "+ "), KEYS[i])) {
            return true;
        }
    }
    return false;
}

static json_t *render_string(Rendering *rendering, json_t *value)
{
    Error later;
    Error *err = rendering->failed ? &later : rendering->err;
    json_t *rendered = NULL;
    rendering->scope.line = yaml_line(rendering->yaml, value);
    if (parse_setting(rendering->arena, &rendering->scope, json_string_value(value), &rendered, err)) {
        return json_incref(rendered);
    }
    rendering->failed = !error_locate(err, rendering->scope.file, rendering->scope.line);
    return NULL;
}

/* A new reference, or NULL for a string that failed. */
static json_t *render_value(Rendering *rendering, json_t *value)
{
    if (json_is_string(value) && jinja_has_tags(json_string_value(value))) {
        return render_string(rendering, value);
    }
    json_t *item = NULL;
    if (json_is_array(value)) {
        json_t *copy = json_array();
        for (size_t i = 0; i < json_array_size(value); i++) {
            json_array_append_new(copy, render_value(rendering, json_array_get(value, i)));
        }
        return copy;
    }
    if (json_is_object(value)) {
        json_t *copy = json_object();
        const char *key = NULL;
        const char *outer = rendering->scope.secret_field;
        json_object_foreach (value, key, item) {
            rendering->scope.secret_field = rendering->scope.secrets && secret_is_named(key) ? key : outer;
            json_object_set_new_nocheck(copy, key,
                                        stays_unrendered(key) ? json_incref(item) : render_value(rendering, item));
        }
        rendering->scope.secret_field = outer;
        if (rendering->scope.project) {
            yaml_types_inherit(rendering->scope.project->yaml_types, copy, rendering->yaml->types, value);
        }
        return copy;
    }
    return json_incref(value);
}

bool yaml_render(Arena *arena, const Yaml *yaml, SettingScope scope, json_t *value, json_t **out, Error *err)
{
    Rendering rendering = {.arena = arena, .yaml = yaml, .scope = scope, .err = err};
    rendering.scope.file = yaml->file;
    *out = json_adopt(arena, render_value(&rendering, value));
    return !rendering.failed;
}
