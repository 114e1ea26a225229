#include "tests/support/support.h"
#include "verdict/advice.h"

static void propose(ModelReport *model, const char *code, int64_t lookback, bool proven)
{
    Finding finding = {.code = code, .fix = {.text = "Set it.", .verified = proven}};
    facts_add(test_arena(), &finding.fix.config, "lookback", datum_integer(lookback));
    LIST_PUSH(test_arena(), &model->findings, finding);
}

Test(advice, a_proven_lookback_is_taken_before_a_larger_one)
{
    ModelReport model = {0};
    propose(&model, "audit.short_lookback", 8, false);
    propose(&model, "lookback", 4, true);
    propose(&model, "audit.late_rows", 4, false);
    advice_settle_lookback(test_arena(), &model);
    expect_holds(model.findings.items[0].fix.text, "Set it. The replay proved lookback=4. Take that");
    expect_text(model.findings.items[1].fix.text, "Set it.");
    expect_text(model.findings.items[2].fix.text, "Set it.");
}

Test(advice, of_two_that_are_as_sure_the_larger_lookback_is_taken)
{
    for (int proven = 0; proven <= 1; proven++) {
        ModelReport model = {0};
        propose(&model, "small", 2, proven);
        propose(&model, "large", 7, proven);
        advice_settle_lookback(test_arena(), &model);
        expect_holds(model.findings.items[0].fix.text, "`large` needs lookback=7");
        expect_text(model.findings.items[1].fix.text, "Set it.");
    }
}
