#include "convert/contract.h"
#include "dbt/changes.h"
#include "tests/support/audited.h"

#define ENFORCED "config: {contract: {enforced: true}, on_schema_change: fail}"
#define TYPED(type) "models: [{name: fct, " ENFORCED ", columns: [{name: id, data_type: " type "}]}]\n"

Test(audit_contract, flags_an_alias_that_the_warehouse_lacks)
{
    const struct {
        const char *warehouse, *yaml, *fix;
    } cases[] = {
        {"postgres", TYPED("string"), "Write text for string in data_type."},
        {"redshift", TYPED("STRING"), "Write TEXT for STRING in data_type."},
        {"bigquery", TYPED("float"), "Write float64 for float in data_type."},
        {"bigquery", TYPED("integer"), ""},
        {"snowflake", TYPED("string"), ""},
        {"postgres", TYPED("text"), ""},
        {"postgres", "models: [{name: fct, columns: [{name: id, data_type: string}]}]", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_write("models/fct.yml", cases[i].yaml);
        ModelReport report = audited(MICROBATCH(", unique_key='id'") FROM_EVENTS, cases[i].warehouse);
        const Finding *finding = audited_finding(&report, "contract_type");
        expect_text(finding ? finding->fix.text : "", cases[i].fix);
        cr_expect(!finding || (finding->severity == SEVERITY_ERROR && text_ends_with(finding->file, "fct.yml")));
    }
}

/* The new text, or the error. */
static const char *mended(const char *yaml)
{
    test_write("models/fct.yml", yaml);
    AuditRequest request = audited_request(MERGE("") FROM_EVENTS WATERMARK, "postgres", NULL);
    Strings notes = {0};
    const char *text = NULL;
    Error err;
    if (!edit_contract_types(test_arena(), request.warehouse, request.model, yaml, &text, &notes, &err)) {
        return error_text(test_arena(), &err);
    }
    cr_expect_eq(notes.count, !text_equal(text, yaml));
    return text;
}

Test(audit_contract, is_mended_in_place)
{
#define WRITTEN(first, second)                                                                                        \
    "models:\n  - name: other # \xc3\xa9\n    columns: [{name: id, data_type: string}]\n  - name: fct\n    " ENFORCED \
    "\n    columns:\n      - name: id # a string\n        data_type: " first "  # string\n"                           \
    "      - {name: kind, data_type: '" second "'}\n      - {name: at, data_type: timestamp}\n"
    expect_text(mended(WRITTEN("string", "STRING")), WRITTEN("text", "TEXT"));
    expect_text(mended(TYPED("int")), TYPED("int"));
}

Test(audit_contract, is_mended_for_the_columns_of_one_version)
{
#define VERSIONED(type)                                                                                               \
    "models: [{name: fct, " ENFORCED ", columns: [{name: id, data_type: " type "}, {name: old, data_type: string}, "  \
    "{name: kind, data_type: string}], versions: [{v: 1, defined_in: fct, columns: [{include: all, exclude: [old]}, " \
    "{name: kind, data_type: " type "}]}]}]\n"
    expect_text(mended(VERSIONED("string")), VERSIONED("text"));
}

Test(audit_contract, is_not_mended_where_others_share_the_text)
{
    expect_holds(mended("models: [{name: other, columns: &all [{name: id, data_type: string}]},\n"
                        "  {name: fct, " ENFORCED ", columns: *all}]"),
                 "a YAML anchor shares it");
    expect_holds(mended(TYPED("&word string")), "a YAML anchor shares it");
    expect_holds(mended(TYPED("\"{{ 'string' }}\"")), "not written out");
}

Test(audit_contract, mend_is_no_change_of_type)
{
    test_write("models/fct.yml", TYPED("string"));
    AuditRequest before = audited_request(MERGE("") FROM_EVENTS, "postgres", NULL);
    test_write("models/fct.yml", TYPED("text"));
    AuditRequest after = audited_request(MERGE("") FROM_EVENTS, "postgres", NULL);
    cr_expect_eq(changes_between(test_arena(), before.project, before.model, after.project, after.model).count, 0);
}
