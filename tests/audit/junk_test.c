/* Seeded junk made of the words that the audit and convert react to. Under the sanitizers this finds bad reads. */
#include "convert/convert.h"
#include "tests/support/audited.h"

#include <stdlib.h>

Test(audit_junk, ends_in_a_verdict_or_an_error)
{
    Strings words = strings_split(
        test_arena(),
        "select|select|from|where|and|or|(|(|)|)|,|,|at|id|e.at|*|as|join|on|using|group by|1|all|over|partition by|"
        "max(|coalesce(|cast(|date_trunc(|dateadd(|day|-|+|::|date|interval|'3 days'|'2025-03-01'|>|>=|=|between|in|"
        "not|is null|at time zone|current_date|union|with|sum(|distinct|{{ this }}|" EVENTS "|" CLICKS "|"
        "(select max(at) from {{ this }})|{{ var('start') }}|{% if is_incremental() %}where at >{% endif %}",
        '|');
    AuditRequest request = audited_request(MERGE(", begin='2025-03-01', lookback=2") FROM_EVENTS, "postgres", NULL);
    Node model = *request.model;
    request.model = &model;
    unsigned seed = 5;
    size_t verdicts = 0;
    for (int round = 0; round < 1500; round++) {
        Arena arena = {0};
        Text code = {.arena = &arena};
        const char *starts[] = {"", "select at,", FROM_EVENTS, FROM_EVENTS "where at >="};
        text_add(&code, starts[round % 4]);
        for (int i = rand_r(&seed) % 24; i > 0; i--) {
            text_addf(&code, " %s", words.items[(size_t)rand_r(&seed) % words.count]);
        }
        model.code = text_string(&code);
        Error err;
        ModelReport report = {0};
        if (audit_model(&arena, &request, &report, &err)) {
            verdicts += report.audit->verdict >= VERDICT_READY && report.audit->verdict <= VERDICT_UNSUITABLE;
        }
        if (round % 10 >= 8) {
            Conversion conversion;
            test_write("models/fct.sql", arena_printf(&arena, "%s%s", MERGE(""), model.code));
            ConversionRequest wanted = {.project = request.project, .warehouse = request.warehouse, .now = request.now};
            LIST_PUSH(&arena, &wanted.candidates, (Candidate){.model = project_node(request.project, model.id)});
            assert_ok(convert_models(&arena, &wanted, &conversion, &err));
            cr_assert_neq(conversion.files.count > 0, conversion.models.items[0].move.obstacles.count > 0, "%s",
                          model.code);
        }
        arena_release(&arena);
    }
    cr_expect_eq(verdicts, 1500);
}
