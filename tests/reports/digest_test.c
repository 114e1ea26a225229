#include "reports/digest.h"
#include "reports/formats.h"
#include "reports/html/layout.h"
#include "tests/support/sample_report.h"
#include "tests/support/support.h"

#include <stdlib.h>

/* `culprit` is the model that it blames; "" gives it a fault of its own, and NULL none. `parents` are digits. */
static ModelReport *add(Report *report, const char *name, const char *culprit, const char *parents)
{
    Arena *arena = test_arena();
    ModelReport model = sample_replay(arena, "text");
    model.name = name;
    model.scope.count = 0;
    if (!culprit) {
        model.verdict = VERDICT_IDENTICAL;
        model.findings.count = 0;
    } else if (*culprit) {
        model.findings.items[0].code = "upstream";
        model.findings.items[0].subject = culprit;
    }
    LineageNode node = {.name = name};
    for (; *parents; parents++) {
        LIST_PUSH(arena, &node.parents, (size_t)(*parents - '0'));
    }
    LIST_PUSH(arena, &report->lineage, node);
    LIST_PUSH(arena, &report->models, model);
    return &report->models.items[report->models.count - 1];
}

static Report chain(void)
{
    Report report = {.command = "check"};
    add(&report, "staged", NULL, "");
    add(&report, "facts", "", "0");
    add(&report, "view", NULL, "1");
    report.models.count--;
    add(&report, "daily", "facts", "2");
    add(&report, "weekly", "daily", "3");
    add(&report, "beside", NULL, "1");
    return report;
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) {
        count++;
    }
    return count;
}

Test(digest, blame_follows_a_fault_down_its_path_alone)
{
    Report report = chain();
    Blame blame = blame_of(test_arena(), &report);
    cr_assert_eq(blame.faults.count, 1);
    expect_text(blame.faults.items[0].model->name, "facts");
    expect_text(strings_join(test_arena(), blame.faults.items[0].heirs, " "), "daily weekly");
    Text path = {.arena = test_arena()};
    for (size_t i = 0; i < report.lineage.count; i++) {
        text_addf(&path, "%s%s ", blame.nodes[i].takes_fault_in ? "<" : "-",
                  blame.nodes[i].passes_fault_on ? ">" : "-");
    }
    expect_text(text_string(&path), "-- -> <> <> <> -- ");
}

Test(digest, a_child_answers_itself_where_its_parent_is_accepted)
{
    Report report = {.command = "check"};
    add(&report, "facts", "", "")->findings.items[0].accepted = "--accept lookback";
    add(&report, "daily", "facts", "0");
    const char *screen = report_terminal(test_arena(), &report, (TerminalStyle){0});
    expect_holds(screen, "At fault: daily\n  error upstream");
    expect_holds(screen, "accepted lookback: facts. ");
}

Test(digest, five_models_fit_a_screen_and_a_short_comment)
{
    Arena *arena = test_arena();
    Report report = chain();
    const char *screen = report_terminal(arena, &report, (TerminalStyle){.width = 80});
    cr_expect_leq(count_of(screen, "\n"), 24, "%s", screen);
    expect_holds(screen, "inherited from facts\n");
    expect_holds(screen, "Failed: 2 identical, 3 different; 1 finding to fix.");
    expect_holds(report_terminal(arena, &report, (TerminalStyle){.verbose = true}), "error upstream");
    const char *comment = report_markdown(arena, &report);
    cr_expect_lt(strstr(comment, "**facts**"), strstr(comment, "| Model |"));
    expect_holds(comment, "<details><summary>2 models only inherit a fault</summary>");

    report = (Report){.command = "check"};
    for (int i = 0; i < 5; i++) {
        ModelReport *model = add(&report, arena_printf(arena, "m%d", i), "", "");
        for (int k = 0; k < 8; k++) {
            Finding more = model->findings.items[0];
            more.code = arena_printf(arena, "code%d%d", i, k);
            more.severity = k % 2 ? SEVERITY_WARNING : SEVERITY_ERROR;
            LIST_PUSH(arena, &model->findings, more);
        }
    }
    comment = report_markdown(arena, &report);
    cr_expect_leq(count_of(comment, "\n"), 60, "%s", comment);
    expect_holds(comment, "more faults");
}

Test(digest, a_reason_that_holds_for_ten_models_is_said_once)
{
    Arena *arena = test_arena();
    Report report = {.command = "check"};
    for (int i = 0; i < 10; i++) {
        ModelReport *model = add(&report, arena_printf(arena, "m%d", i), "", "");
        model->findings.items[0].message = "Rows came late.";
        model_report_scope(arena, model, "where", "only some rows");
    }
    const char *screen = report_terminal(arena, &report, (TerminalStyle){0});
    expect_holds(screen, "At fault: m0, m1, m2 and 7 more\n");
    cr_expect_eq(count_of(screen, "Rows came late."), 1);
    cr_expect_eq(count_of(screen, "only some rows (every model)"), 1);
    cr_expect_eq(count_of(report_markdown(arena, &report), "Rows came late."), 1);
}

Test(digest, counts_the_pending_rows_of_models_that_it_does_not_list)
{
    Arena *arena = test_arena();
    Report report = {.command = "verify"};
    for (int i = 0; i < 13; i++) {
        ModelReport model = {arena_printf(arena, "m%d", i), .verdict = VERDICT_IDENTICAL};
        model.verified = ARENA_NEW(arena, VerifyRecord);
        LIST_PUSH(arena, &report.models, model);
    }
    expect_holds(report_terminal(arena, &report, (TerminalStyle){0}), "13 models passed.\n");
    report.models.items[2].verified->pending_rows = 66;
    report.models.items[7].verified->pending_rows = 4;
    expect_holds(report_terminal(arena, &report, (TerminalStyle){0}),
                 "13 models passed, with 70 pending rows in m2, m7.\n");
}

Test(digest, matching_tables_are_not_said_to_fail)
{
    Report report = {.command = "check"};
    add(&report, "facts", "", "")->verdict = VERDICT_IDENTICAL;
    expect_holds(report_terminal(test_arena(), &report, (TerminalStyle){0}),
                 "Failed: the tables match, but there is 1 finding to fix.");
}

static void expect_tidy(const GraphPart *part, size_t *nodes, size_t *edges)
{
    for (size_t i = 0; i < part->slots.count; i++) {
        const Slot *slot = part->slots.items[i];
        const Slot *above = i && part->slots.items[i - 1]->column == slot->column ? part->slots.items[i - 1] : NULL;
        int room = ((slot->is_lane ? 0 : NODE_HEIGHT) + (!above || above->is_lane ? 0 : NODE_HEIGHT)) / 2;
        cr_expect_gt(slot->middle - (above ? above->middle : 0), room);
        cr_expect_lt(slot->middle, part->height);
        for (size_t k = 0; k < slot->before.count; k++) {
            cr_expect_eq(slot->before.items[k]->column, slot->column - 1);
        }
        *nodes += !slot->is_lane;
        *edges += slot->is_lane ? 0 : slot->before.count;
    }
}

Test(digest, a_layout_has_every_node_and_edge_and_no_overlap)
{
    Arena *arena = test_arena();
    unsigned seed = 17;
    for (int round = 0; round < 40; round++) {
        Report report = {0};
        size_t edges = 0;
        for (size_t i = 0; i < 60; i++) {
            LineageNode node = {.name = "n"};
            for (int k = rand_r(&seed) % 3; i && k > 0; k--, edges++) {
                LIST_PUSH(arena, &node.parents, (size_t)rand_r(&seed) % i);
            }
            LIST_PUSH(arena, &report.lineage, node);
        }
        GraphParts parts = layout_graph(arena, &report);
        size_t nodes_drawn = 0;
        size_t edges_drawn = 0;
        for (size_t i = 0; i < parts.count; i++) {
            expect_tidy(&parts.items[i], &nodes_drawn, &edges_drawn);
        }
        cr_expect_eq(nodes_drawn, report.lineage.count);
        cr_expect_eq(edges_drawn, edges);
    }
}

Test(digest, a_comment_on_many_models_counts_those_that_pass)
{
    Arena *arena = test_arena();
    Report report = {.command = "check", .fail_on = SEVERITY_ERROR};
    for (int i = 0; i < 40; i++) {
        LIST_PUSH(arena, &report.models,
                  (ModelReport){.name = arena_printf(arena, "m%d", i),
                                .verdict = i == 7 ? VERDICT_DIFFERENT : VERDICT_IDENTICAL});
    }
    const char *comment = report_markdown(arena, &report);
    expect_holds(comment, "m7");
    expect_lacks(comment, "m8");
    expect_holds(comment, "39 models passed with no finding.");
}

Test(digest, drills_of_many_models_share_one_table)
{
    Arena *arena = test_arena();
    Report report = {.command = "drill", .fail_on = SEVERITY_ERROR};
    for (int i = 0; i < 5; i++) {
        ModelReport model = {.name = arena_printf(arena, "m%d", i), .verdict = VERDICT_DRILLED};
        LIST_PUSH(arena, &model.drills,
                  (DrillRecord){.name = "late",
                                .title = "late rows",
                                .legacy.text = "7 days",
                                .microbatch.text = "1 day",
                                .advice = i ? "set lookback=7" : "set lookback=9"});
        LIST_PUSH(arena, &model.drills,
                  (DrillRecord){.name = "rerun", .title = "repeated run", .not_drilled = "no run"});
        LIST_PUSH(arena, &model.findings,
                  (Finding){.code = "drill.late", .severity = SEVERITY_WARNING, .message = "Late rows."});
        LIST_PUSH(arena, &report.models, model);
    }
    const char *screen = report_terminal(arena, &report, (TerminalStyle){0});
    expect_holds(screen, "set lookback=9  m0\n");
    expect_holds(screen, "set lookback=7  m1, m2, m3, m4\n");
    expect_holds(screen, "take the largest");
    cr_expect_eq(count_of(screen, "Not drilled (repeated run): no run"), 1);
    expect_lacks(screen, "Late rows.");
    expect_holds(screen, "\n5 drilled; the rewrite survives less in 5 models.\n");
    cr_expect_eq(count_of(report_terminal(arena, &report, (TerminalStyle){.verbose = true}), "Late rows."), 5);
}

Test(digest, a_finding_that_is_listed_for_each_model_is_spelled_out_once)
{
    Arena *arena = test_arena();
    Report report = {.command = "volume"};
    for (int i = 0; i < 5; i++) {
        ModelReport model = {.name = arena_printf(arena, "m%d", i), .verdict = VERDICT_ANOMALOUS};
        LIST_PUSH(arena, &model.findings, (Finding){.code = "drop", .message = i < 4 ? "A day is empty." : "Two are."});
        LIST_PUSH(arena, &report.models, model);
    }
    const char *screen = report_terminal(arena, &report, (TerminalStyle){0});
    cr_expect_eq(count_of(screen, "A day is empty."), 1);
    cr_expect_eq(count_of(screen, "(the same as for m0)"), 3);
    expect_holds(screen, "Two are.");
}
