#include "tests/support/migration.h"

Test(demo, replays_three_migrations_and_names_its_report)
{
    for (int again = 0; again < 2; again++) {
        Outcome outcome = batchproof("demo");
        cr_assert_eq(outcome.status, 0, "%s", outcome.err);
        cr_expect(text_ends_with(outcome.out, "batchproof-demo/report.html\n"));
    }
    const json_t *report = test_json(test_read("batchproof-demo/report.json"));
    expect_text(json_text_at(report, "models.0.findings.0.code"), "lookback");
    expect_text(json_text_at(report, "models.1.findings.0.code"), "utc_boundary");
    expect_text(json_text_at(report, "models.2.verdict"), "identical");
    expect_holds(test_read("batchproof-demo/report.html"), "daily_revenue");
}

Test(demo, finds_the_hole_in_production_and_plans_its_repair)
{
    Outcome outcome = batchproof("demo");
    expect_holds(outcome.out, "dbt run --select visits --event-time-start 2025-03-10 --event-time-end 2025-03-13");
    expect_holds(outcome.out, "dbt run --select daily_visits --full-refresh");
    expect_holds(test_read("batchproof-demo/production.html"), "2025-03-11: wrong");
}

Test(demo, its_proposed_lookback_mends_its_model)
{
    cr_assert_eq(batchproof("demo", "--out", "here").status, 0);
    const char *lookback =
        json_text_at(test_json(test_read("here/report.json")), "models.0.findings.0.fix.config.lookback");
    const char *model = test_read("here/shop/models/sales.sql");
    for (int less = 0; less < 2; less++) {
        int64_t value = 0;
        cr_assert(text_to_integer(lookback, &value));
        test_write("here/shop/models/sales.sql",
                   text_replace(test_arena(), model, "lookback=1",
                                arena_printf(test_arena(), "lookback=%d", (int)value - less)));
        cr_expect_eq(batchproof("replay", "sales_legacy", "sales", "--project-dir", "here/shop", "--db",
                                "sqlite:here/shop/shop.db")
                         .status,
                     less);
    }
}
