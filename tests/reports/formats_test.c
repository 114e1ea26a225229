#include "base/secret.h"
#include "reports/formats.h"
#include "reports/shown.h"
#include "tests/support/sample_report.h"
#include "tests/support/support.h"

#include <float.h>
#include <math.h>

static const char *terminal(Arena *arena, const Report *report)
{
    return arena_printf(arena, "%s%s", report_terminal(arena, report, (TerminalStyle){0}),
                        report_terminal_errors(arena, report, (TerminalStyle){0}));
}

static const char *annotations(Arena *arena, const Report *report)
{
    return report_annotations(arena, report, NULL);
}

static const char *(*const FORMATS[])(Arena *, const Report *) = {
    terminal, report_json, report_html, report_markdown, report_junit, annotations,
};

static Report replay_of(const char *text)
{
    return sample_report(test_arena(), sample_replay(test_arena(), text));
}

static Report everything_with(const char *text)
{
    Arena *arena = test_arena();
    Report report = replay_of(text);
    LIST_PUSH(arena, &report.models, sample_audit(arena, text));
    LIST_PUSH(arena, &report.models, sample_volume(arena, text));
    LIST_PUSH(arena, &report.notes, text);
    report.database = report.error = report.hint = text;
    return report;
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (const char *at = text; (at = strstr(at, part)); at++) {
        count++;
    }
    return count;
}

Test(formats, none_shows_a_secret)
{
    secret_follow("s3<r>t_*'pw");
    Report report = everything_with("login s3<r>t_*'pw failed");
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        const char *written = FORMATS[i](test_arena(), &report);
        expect_holds(written, "login ");
        expect_lacks(written, "login s3");
    }
}

Test(formats, none_passes_on_control_codes_or_stray_bytes)
{
    Report report = everything_with("é\033[2J\r\a\xFF\xC3(\xED\xA0\x80 end");
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        const char *written = FORMATS[i](test_arena(), &report);
        expect_holds(written, "é");
        cr_expect_null(strpbrk(written, "\033\r\a\xFF\xED"), "format %zu", i);
        json_t *valid = json_string(written);
        cr_expect_not_null(valid, "format %zu is not UTF-8", i);
        json_decref(valid);
    }
}

Test(formats, each_shows_the_scope)
{
    Report report = replay_of("paid");
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        expect_holds(FORMATS[i](test_arena(), &report), "only where paid");
    }
}

Test(formats, markup_stays_text)
{
    Report report = everything_with("\"><evil>&]]>");
    expect_lacks(report_html(test_arena(), &report), "<evil>");
    expect_lacks(report_junit(test_arena(), &report), "<evil>");
    expect_holds(report_junit(test_arena(), &report), "name=\"&quot;&gt;&lt;evil&gt;&amp;]]&gt;\"");
}

Test(formats, shown_text_spells_out_what_cannot_be_seen)
{
    Arena *arena = test_arena();
    expect_text(shown_text(arena, "a\tb\nc\033\x7F\xC2\x9B\xEF\xBF\xBF 日本 🙂"),
                "a\tb\nc\\x1b\\x7f\\u009b\\uffff 日本 🙂");
    expect_text(shown_line(arena, "a\tb\nc"), "a\\tb\\nc");
    expect_text(shown_data(arena, "\033\xE6\x97"), "\033\\xe6\\x97");
    expect_text(shown_cut(arena, "日本語です", 3), "日本…");
    expect_text(shown_cut(arena, "日本語", 3), "日本語");
}

Test(formats, json_has_the_documented_shape)
{
    Report report = replay_of("orders");
    json_t *root = test_json(report_json(test_arena(), &report));
    static const char *const EXPECTED[][2] = {
        {"status", "\"fail\""},
        {"models.0.rows", "{\"legacy\": 151, \"microbatch\": 131, \"full_refresh\": 151}"},
        {"models.0.against_full_refresh.microbatch", "{\"missing\": 20, \"extra\": 0}"},
        {"models.0.days.0.day", "null"},
        {"models.0.tables", "{\"legacy\": \"orders\"}"},
        {"models.0.samples.0", "{\"legacy\": {\"orders\": \"orders\"}, \"microbatch\": null, \"copies\": 2}"},
        {"models.0.findings.0.evidence.lateness.1", "{\"days_late\": 1, \"rows\": 19}"},
        {"models.0.findings.0.fix.config", "{\"lookback\": 5}"},
        {"models.0.findings.0.fix.verified", "true"},
    };
    for (size_t i = 0; i < COUNT_OF(EXPECTED); i++) {
        cr_expect(json_equal(json_at(root, EXPECTED[i][0]), test_json(EXPECTED[i][1])), "%s", EXPECTED[i][0]);
    }
}

Test(formats, the_terminal_gives_verdict_cause_and_fix)
{
    Report report = replay_of("orders");
    const char *plain = terminal(test_arena(), &report);
    expect_holds(plain, "orders: different, 20 rows only in old, 0 only in new\n");
    expect_holds(plain, "    2025-03-04   80   60           20            0\n");
    expect_holds(plain, "  error lookback  20 rows, on the new side  orders:3\n");
    expect_holds(plain, "    Fix, proven by replay: orders\n      lookback=5\n");
    expect_holds(plain, "Failed: 1 different; 1 finding to fix.\n");
    expect_holds(report_terminal(test_arena(), &report, (TerminalStyle){.colour = true}), "\033[1;31mdifferent\033[0m");
}

Test(formats, the_terminal_wraps_prose_but_not_commands)
{
    Report report = replay_of("one two three four five six seven");
    const char *narrow = report_terminal(test_arena(), &report, (TerminalStyle){.width = 24});
    expect_holds(narrow, "\n    one two three four\n    five six seven\n");
    expect_holds(narrow, "\n      one two three four five six seven\n");
}

Test(formats, a_proposal_can_be_pasted_into_config)
{
    Report report = sample_report(test_arena(), sample_audit(test_arena(), "it's"));
    expect_holds(terminal(test_arena(), &report), "event_time='it\\'s' (a guess), lookback=1200\n");
}

Test(formats, markdown_fits_a_comment_and_keeps_the_failure)
{
    Arena *arena = test_arena();
    const char *long_text = text_replace(arena, arena_printf(arena, "%2000s", ""), " ", "@*");
    Report report = {.command = "check", .error = long_text, .hint = long_text, .database = long_text};
    for (int i = 0; i < 300; i++) {
        LIST_PUSH(arena, &report.models, sample_audit(arena, long_text));
        LIST_PUSH(arena, &report.notes, long_text);
    }
    LIST_PUSH(arena, &report.models, sample_replay(arena, "the_failing_one"));
    const char *markdown = report_markdown(arena, &report);
    cr_expect_lt(strlen(markdown), 65536);
    expect_holds(markdown, "- ❌ **the_failing_one** · `lookback`");
    expect_holds(markdown, "more models");
    cr_expect_eq(occurrences(markdown, "```") % 2, 0);
}

Test(formats, markdown_keeps_text_from_becoming_structure)
{
    Report report = replay_of("- ``` | @team [a](b)\n# c");
    const char *markdown = report_markdown(test_arena(), &report);
    expect_holds(markdown, "\n\\- \\`\\`\\` \\| @&#8288;team \\[a\\](b) \\#&#8288; c\n");
    expect_holds(markdown, "````\n- ``` | @team [a](b)\n# c\n````\n");
}

Test(formats, junit_counts_each_outcome)
{
    Arena *arena = test_arena();
    Report report = replay_of("orders");
    LIST_PUSH(arena, &report.models, (ModelReport){.name = "sound", .verdict = VERDICT_IDENTICAL});
    LIST_PUSH(arena, &report.models, (ModelReport){.name = "python", .verdict = VERDICT_NOT_CHECKED});
    LIST_PUSH(arena, &report.models, (ModelReport){.name = "broken", .error = "no such column"});
    const char *xml = report_junit(arena, &report);
    expect_holds(xml, "tests=\"4\" failures=\"1\" errors=\"1\" skipped=\"1\"");
    expect_holds(xml, "<failure type=\"lookback\"");
    Report stopped = {.command = "check", .error = "no database"};
    expect_holds(report_junit(arena, &stopped), "tests=\"1\" failures=\"0\" errors=\"1\"");
}

Test(formats, an_annotation_is_one_line)
{
    Report report = replay_of("a,b:100%\n::error::c");
    const char *lines = report_annotations(test_arena(), &report, NULL);
    cr_expect_eq(occurrences(lines, "\n"), 1);
    expect_holds(lines, "::error file=a%2Cb%3A100%25%0A%3A%3Aerror%3A%3Ac,line=3,title=lookback in ");
    report.models.items[0].findings.items[0].accepted = "--accept lookback";
    expect_holds(report_annotations(test_arena(), &report, NULL), "::notice file=a%2C");
}

Test(formats, an_annotations_path_starts_at_the_checkout)
{
    Report report = replay_of(test_write("dbt/models/orders.sql", "select 1"));
    expect_holds(report_annotations(test_arena(), &report, test_directory()), " file=dbt/models/orders.sql,line=3,");
}

Test(formats, a_dry_run_is_not_called_a_pass)
{
    Report report = sample_report(test_arena(), (ModelReport){.name = "orders", .verdict = VERDICT_PLANNED});
    expect_holds(terminal(test_arena(), &report), "Planned, not run: 1 planned");
    expect_lacks(report_html(test_arena(), &report), "Passed");
}

Test(formats, a_log_holds_no_workflow_command)
{
    expect_text(annotations_defuse(test_arena(), "a::date\n  ::error::x\nsee ##[warning]y"),
                "a::date\n  \\x3a:error::x\nsee \\x23#[warning]y");
}

Test(formats, the_day_chart_marks_differing_days_and_shows_empty_ones)
{
    Report report = replay_of("orders");
    const char *html = report_html(test_arena(), &report);
    expect_holds(html, "no event time\t1\t1&#10;2025-03-01\t70\t70&#10;2025-03-02\t0\t0&#10;2025-03-03\t0\t0&#10;"
                       "2025-03-04\t80\t60\"");
    expect_holds(html, "<path class=\"marked\" d=\"M4 0h1v100h-1z\"/>");
}

Test(formats, tables_without_an_event_time_get_no_days)
{
    Report report = replay_of("orders");
    report.models.items[0].comparison->event_time = NULL;
    report.models.items[0].comparison->days.count = 0;
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        const char *written = FORMATS[i](test_arena(), &report);
        expect_lacks(written, "0 days");
        expect_lacks(written, "Rows per day");
    }
}

Test(formats, a_chart_takes_any_number)
{
    const double extremes[] = {DBL_MAX, -DBL_MAX, DBL_TRUE_MIN, INFINITY, NAN};
    for (size_t i = 0; i < COUNT_OF(extremes); i++) {
        Report report = sample_report(test_arena(), sample_volume(test_arena(), "sum"));
        VolumeRecord *volume = report.models.items[0].volume;
        volume->periods.count = 1;
        VolumePeriod *period = &volume->periods.items[0];
        period->rows = period->expected = period->low = period->high = extremes[i];
        const char *html = report_html(test_arena(), &report);
        expect_holds(html, "class=\"grid\" style=\"top:0.00%\"");
        expect_lacks(html, "nan%");
        test_json(report_json(test_arena(), &report));
    }
}

Test(formats, a_window_is_drawn_after_the_last_bar_that_it_covers)
{
    Report report = replay_of("orders");
    expect_holds(report_html(test_arena(), &report), "style=\"width:33.33%;--row:1\"><span>microbatch window</span>");
}
