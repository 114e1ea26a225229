#include "tests/support/audited.h"

#include "base/file.h"

static void write_unless_there(const char *path, const char *text)
{
    if (!file_exists(file_join(test_arena(), test_directory(), path))) {
        test_write(path, text);
    }
}

void audited_write(const char *model)
{
    write_unless_there("dbt_project.yml",
                       "name: shop\nprofile: shop\nvars: {start: '2025-03-18', end: '2025-03-19'}\n");
    write_unless_there("models/sources.yml", "version: 2\n"
                                             "sources:\n"
                                             "  - name: raw\n"
                                             "    tables:\n"
                                             "      - name: events\n"
                                             "        config: {event_time: at, loaded_at_field: loaded_at}\n"
                                             "      - name: users\n"
                                             "        config: {event_time: created_at}\n"
                                             "      - name: clicks # no time yet\n"
                                             "      - name: plans\n");
    test_write("models/fct.sql", model);
}

AuditRequest audited_request(const char *model, const char *warehouse, const char *url)
{
    Error err;
    AuditRequest request = {.warehouse = warehouse_find(warehouse), .now = instant_of(2025, 3, 20, 6, 0, 0)};
    audited_write(model);
    if (url) {
        assert_ok(db_open(test_arena(), &(DbOptions){.url = url, .read_only = true}, &request.db, &err));
    }
    ProjectOptions options = {.directory = test_directory(), .db = request.db, .warehouse = request.warehouse};
    assert_ok(project_load(test_arena(), &options, &request.project, &err));
    assert_ok(project_find_model(request.project, "fct", &request.model, &err));
    return request;
}

ModelReport audited_report(const AuditRequest *request)
{
    Error err;
    ModelReport report = {.name = request->model->name};
    assert_ok(audit_model(test_arena(), request, &report, &err));
    return report;
}

ModelReport audited(const char *model, const char *warehouse)
{
    AuditRequest request = audited_request(model, warehouse, NULL);
    return audited_report(&request);
}

const Finding *audited_finding(const ModelReport *report, const char *code)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        if (text_equal(report->findings.items[i].code + strlen("audit."), code)) {
            return &report->findings.items[i];
        }
    }
    return NULL;
}

const char *audited_fact(Facts facts, const char *key)
{
    for (size_t i = 0; i < facts.count; i++) {
        Datum value = facts.items[i].value;
        if (text_equal(facts.items[i].key, key) && value.kind != DATUM_NULL) {
            return value.kind == DATUM_TEXT    ? value.text
                   : value.kind == DATUM_TEXTS ? strings_join(test_arena(), value.texts, ",")
                                               : arena_printf(test_arena(), "%lld", (long long)value.integer);
        }
    }
    return "";
}
