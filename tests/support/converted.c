#include "tests/support/converted.h"

const char *converted_file(const Conversion *conversion, const char *path)
{
    for (size_t i = 0; i < conversion->files.count; i++) {
        if (text_equal(conversion->files.items[i].path, path)) {
            return conversion->files.items[i].text;
        }
    }
    return "";
}

static Conversion attempted(const char *model, const char *warehouse, const char *url)
{
    Error err;
    Conversion conversion;
    AuditRequest audit = audited_request(model, warehouse, url);
    ConversionRequest request = {
        .project = audit.project, .warehouse = audit.warehouse, .db = audit.db, .now = audit.now};
    LIST_PUSH(test_arena(), &request.candidates, (Candidate){.model = audit.model});
    assert_ok(convert_models(test_arena(), &request, &conversion, &err));
    return conversion;
}

Conversion converted(const char *model, const char *warehouse, const char *url)
{
    Conversion conversion = attempted(model, warehouse, url);
    Findings obstacles = conversion.models.items[0].move.obstacles;
    cr_assert_eq(obstacles.count, 0, "%s\n%s", model, obstacles.count ? obstacles.items[0].message : "");
    return conversion;
}

const char *converted_model(const char *model, const char *warehouse)
{
    Conversion conversion = converted(model, warehouse, NULL);
    return converted_file(&conversion, "models/fct.sql");
}

const char *converted_obstacles(const char *model, const char *warehouse)
{
    Findings obstacles = attempted(model, warehouse, NULL).models.items[0].move.obstacles;
    Text text = {.arena = test_arena()};
    for (size_t i = 0; i < obstacles.count; i++) {
        text_addf(&text, "%s %s\n", obstacles.items[i].message, obstacles.items[i].fix.text);
    }
    return text_string(&text);
}

const char *converted_notes(const char *model, const char *warehouse)
{
    return strings_join(test_arena(), converted(model, warehouse, NULL).models.items[0].notes, "\n");
}

const char *converted_sql(const char *model, const char *warehouse)
{
    const char *code = strstr(converted_model(model, warehouse), ") }}") + strlen(") }}");
    return strings_join(test_arena(), strings_split(test_arena(), text_replace(test_arena(), code, "\n", " "), ' '),
                        " ");
}

const char *with_part(const char *model, const char *part)
{
    return text_replace(test_arena(), model, "%s", part);
}
