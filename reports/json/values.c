#include "reports/json/parts.h"
#include "reports/shown.h"

#include <math.h>

json_t *as_text(Arena *arena, const char *string)
{
    return string ? json_string(shown_data(arena, string)) : json_null();
}

json_t *as_word(const char *string)
{
    return string ? json_string(string) : json_null();
}

json_t *as_texts(Arena *arena, Strings strings)
{
    json_t *array = json_array();
    for (size_t i = 0; i < strings.count; i++) {
        json_array_append_new(array, as_text(arena, strings.items[i]));
    }
    return array;
}

json_t *as_number(double real)
{
    if (isnan(real) || fabs(real) > 1e308) { /* rounded to 15 digits, the largest doubles would overflow */
        return json_null();
    }
    return real == round(real) && fabs(real) < 1e15 ? json_integer((json_int_t)real) : json_real(real);
}

void put(json_t *object, const char *key, json_t *adopted)
{
    json_object_set_new(object, key, adopted);
}

void put_count(json_t *object, const char *key, int64_t count)
{
    put(object, key, json_integer(count));
}

void put_if_any(Arena *arena, json_t *object, const char *key, const char *string)
{
    if (string) {
        put(object, key, as_text(arena, string));
    }
}

json_t *put_array(json_t *object, const char *key)
{
    json_t *array = json_array();
    put(object, key, array);
    return array;
}

json_t *put_object(json_t *object, const char *key)
{
    json_t *inner = json_object();
    put(object, key, inner);
    return inner;
}

json_t *append_object(json_t *array)
{
    json_t *object = json_object();
    json_array_append_new(array, object);
    return object;
}

static json_t *datum(Arena *arena, Datum value)
{
    switch (value.kind) {
    case DATUM_TEXT:
        return as_text(arena, value.text);
    case DATUM_INTEGER:
        return json_integer(value.integer);
    case DATUM_REAL:
        return as_number(value.real);
    case DATUM_TEXTS:
        return as_texts(arena, value.texts);
    case DATUM_BOOLEAN:
        return json_boolean(value.integer);
    case DATUM_NULL:
        break;
    }
    return json_null();
}

void put_facts(Arena *arena, json_t *object, Facts facts)
{
    for (size_t i = 0; i < facts.count; i++) {
        put(object, facts.items[i].key, datum(arena, facts.items[i].value));
    }
}

void append_table(Arena *arena, json_t *array, const EvidenceTable *table)
{
    for (size_t row = 0; row < evidence_rows(table); row++) {
        json_t *object = append_object(array);
        for (size_t column = 0; column < table->columns.count; column++) {
            put(object, shown_data(arena, table->columns.items[column]),
                datum(arena, evidence_cell(table, row, column)));
        }
    }
}

void put_finding(Arena *arena, json_t *object, const ModelReport *model, const Finding *finding)
{
    put(object, "id", as_word(finding_id(arena, model, finding)));
    put(object, "code", as_word(finding->code));
    put_if_any(arena, object, "subject", finding->subject);
    put(object, "severity", as_word(severity_name(finding->severity)));
    put(object, "side", as_word(side_name(finding->side)));
    put_count(object, "rows", finding->rows);
    put_count(object, "lost_rows", finding->lost_rows);
    put(object, "message", as_text(arena, finding->message));
    put_if_any(arena, object, "file", finding->file);
    if (finding->file && finding->line > 0) {
        put_count(object, "line", finding->line);
    }
    put_if_any(arena, object, "accepted", finding->accepted);
    if (finding->mended) {
        put(object, "mended", json_true());
    }
    json_t *periods = finding->periods.count ? put_object(object, "periods") : NULL;
    for (size_t i = 0; i < finding->periods.count; i++) {
        put_count(periods, shown_data(arena, finding->periods.items[i].label), finding->periods.items[i].rows);
    }
    json_t *evidence = put_object(object, "evidence");
    put_facts(arena, evidence, finding->facts);
    for (size_t i = 0; i < finding->tables.count; i++) {
        append_table(arena, put_array(evidence, finding->tables.items[i].key), &finding->tables.items[i]);
    }
    if (finding->fix.text) {
        json_t *fix = put_object(object, "fix");
        put(fix, "text", as_text(arena, finding->fix.text));
        put_facts(arena, put_object(fix, "config"), finding->fix.config);
        put(fix, "commands", as_texts(arena, finding->fix.commands));
        put(fix, "verified", json_boolean(finding->fix.verified));
    }
}
