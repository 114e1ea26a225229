#include "adapters/drivers/arrow.h"
#include "tests/support/support.h"

typedef struct {
    ArrowSchema schema;
    ArrowArray array;
    const void *buffers[3];
} Vector;

static Vector *vector(const char *format, const void *first, const void *second)
{
    Vector *made = ARENA_NEW(test_arena(), Vector);
    *made = (Vector){.schema.format = format, .array.buffers = made->buffers, .buffers = {NULL, first, second}};
    return made;
}

static Vector *holding(Vector *parent, Vector *only_child)
{
    parent->schema.children = ARENA_NEW(test_arena(), ArrowSchema *);
    parent->array.children = ARENA_NEW(test_arena(), ArrowArray *);
    parent->schema.children[0] = &only_child->schema;
    parent->array.children[0] = &only_child->array;
    parent->schema.child_count = 1;
    return parent;
}

static const char *text_at(const Vector *vector, int64_t row)
{
    ArrowValue value = {&vector->schema, &vector->array, row};
    Text text = {.arena = test_arena()};
    return arrow_is_null(value) ? "NULL" : arrow_add_text(&text, value, NULL) ? text_string(&text) : "refused";
}

static const char *text_of(const char *format, const void *values)
{
    return text_at(vector(format, values, NULL), 0);
}

Test(arrow, numbers_keep_every_digit)
{
    expect_text(text_of("c", (int8_t[]){-128}), "-128");
    expect_text(text_of("S", (uint16_t[]){65535}), "65535");
    expect_text(text_of("l", (int64_t[]){INT64_MIN}), "-9223372036854775808");
    expect_text(text_of("L", (uint64_t[]){UINT64_MAX}), "18446744073709551615");
    expect_text(text_of("f", (float[]){0.1F}), "0.1");
    expect_text(text_of("g", (double[]){0.1 + 0.2}), "0.30000000000000004");
    expect_text(text_of("d:38,0", (int64_t[]){0, 1}), "18446744073709551616");
    expect_text(text_of("d:38,0", (int64_t[]){0, 0}), "0");
    expect_text(text_of("d:10,3", (int64_t[]){-5, -1}), "-0.005");
    expect_text(text_of("d:76,2,256", (int64_t[]){0, 0, -1, -1}), "-3402823669209384634633746074317682114.56");
    expect_text(text_of("d:5,-2,32", (int32_t[]){12}), "1200");
}

Test(arrow, times_are_in_iso_form)
{
    expect_text(text_of("tdD", (int32_t[]){-1}), "1969-12-31");
    expect_text(text_of("tsn:", (int64_t[]){-1}), "1969-12-31 23:59:59.999999");
    expect_text(text_of("tsm:UTC", (int64_t[]){1740787200500}), "2025-03-01 00:00:00.5+00:00");
    expect_text(text_of("tss:America/Los_Angeles", (int64_t[]){1740787200}), "2025-02-28 16:00:00-08:00");
    expect_text(text_of("ttm", (int32_t[]){3600250}), "01:00:00.25");
    expect_text(text_of("tDs", (int64_t[]){-90000}), "-25:00:00");
    expect_text(text_of("tss:", (int64_t[]){INT64_MAX}), "refused");
}

Test(arrow, offsets_and_nulls_count_at_each_level)
{
    Vector *words = vector("u", (int32_t[]){0, 1, 3, 3, 6}, "aé\"x\"");
    words->array.offset = 1;
    words->buffers[0] = (uint8_t[]){0x0B};
    expect_text(text_at(words, 0), "é");
    expect_text(text_at(words, 1), "NULL");
    Vector *lists = holding(vector("+l", (int32_t[]){0, 0, 3}, NULL), words);
    expect_text(text_at(lists, 0), "[]");
    expect_text(text_at(lists, 1), "[\"é\", null, \"\\\"x\\\"\"]");
    words->schema.name = "word";
    Vector *records = holding(vector("+s", NULL, NULL), words);
    records->array.offset = 1;
    expect_text(text_at(records, 0), "{\"word\": null}");

    Vector *codes = vector("c", (int8_t[]){1, 0}, NULL);
    codes->schema.dictionary = &words->schema;
    codes->array.dictionary = &words->array;
    expect_text(text_at(codes, 0), "NULL");
    expect_text(text_at(codes, 1), "é");
}

Test(arrow, a_view_is_short_or_points_to_a_buffer)
{
    Vector *views = vector("vu", (int32_t[]){2, 'h' | 'i' << 8, 0, 0, 13, 0, 0, 2}, "..thirteen long");
    expect_text(text_at(views, 0), "hi");
    expect_text(text_at(views, 1), "thirteen long");
    expect_text(text_of("w:2", "\x01\xff"), "\\x01ff");
}
