#include "tests/support/migration.h"

Test(demo, finds_the_model_at_fault_and_the_hole_in_production)
{
    Outcome outcome = {0};
    for (int again = 0; again < 2; again++) {
        outcome = batchproof("demo");
        cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    }
    cr_expect(text_ends_with(outcome.out, "batchproof-demo/report.html\n"));
    expect_holds(outcome.out, "At fault: orders\n  error lookback");
    expect_holds(outcome.out, "It also changes channel_sales, daily_revenue.");
    expect_holds(outcome.out, "\nvisits: identical");
    expect_holds(outcome.out, "--event-time-start 2025-03-10 --event-time-end 2025-03-12");
    expect_lacks(outcome.out, "Not repaired");
    expect_text(json_text_at(test_json(test_read("batchproof-demo/report.json")), "command"), "demo");
    expect_holds(test_read("batchproof-demo/production.html"), "2025-03-11: wrong");
}

static Outcome check_shop(const char *flag, const char *value)
{
    return batchproof("check", "--project-dir", "here/shop", "--state", "here/before", "--json", "-", flag, value);
}

Test(demo, looks_right_from_scratch_and_its_fix_is_the_least)
{
    cr_assert_eq(batchproof("demo", "--out", "here").status, 0);
    const json_t *models = json_at(test_json(check_shop("--at", "2025-03-30").out), "models");
    cr_assert_eq(json_array_size(models), 5);
    for (size_t i = 0; i < json_array_size(models); i++) {
        expect_text(json_text_at(json_array_get(models, i), "only_in_legacy"), "0");
        expect_text(json_text_at(json_array_get(models, i), "only_in_microbatch"), "0");
    }
    const char *model = test_read("here/shop/models/orders.sql");
    expect_holds(test_read("here/report.html"), "Set lookback=5,");
    for (int less = 0; less < 2; less++) {
        test_write("here/shop/models/orders.sql",
                   text_replace(test_arena(), model, "lookback=1", less ? "lookback=4" : "lookback=5"));
        cr_expect_eq(check_shop("--no-diagnose", NULL).status, less);
    }
}
