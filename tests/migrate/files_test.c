/* Whatever stops `migrate --write`, the project is whole: all new, or all as it was. */
#include "base/cancel.h"
#include "base/file.h"
#include "cli/file_changes.h"
#include "tests/support/migrated.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

static FileChanges three_changes(const char *last_text)
{
    FileChanges changes = {0};
    const char *first = test_write("shop/a.sql", "old a");
    chmod(first, 0640);
    LIST_PUSH(test_arena(), &changes, (FileChange){"a.sql", first, "old a", "new a"});
    LIST_PUSH(test_arena(), &changes,
              (FileChange){"b.yml", file_join(test_arena(), test_directory(), "shop/b.yml"), NULL, "new b"});
    LIST_PUSH(test_arena(), &changes, (FileChange){"c.sql", test_write("shop/c.sql", "old c"), "old c", last_text});
    return changes;
}

static void expect_no_swap(FileChanges changes, const char *cause)
{
    const char *before = migrated_files();
    FileSwap *swap = NULL;
    Error err;
    cr_assert_not(file_swap_make(test_arena(), changes, &swap, &err));
    expect_holds(err.message, cause);
    expect_holds(err.message, "no file has been changed");
    expect_text(migrated_files(), before);
}

Test(file_swap, is_kept_or_undone_without_a_trace)
{
    FileChanges changes = three_changes("new c");
    const char *before = migrated_files();
    FileSwap *swap = NULL;
    Error err;
    struct stat status;
    assert_ok(file_swap_make(test_arena(), changes, &swap, &err));
    expect_text(test_read("shop/b.yml"), "new b");
    assert_ok(file_swap_undo(swap, &err));
    expect_text(migrated_files(), before);
    assert_ok(file_changes_write(changes, &err));
    expect_text(migrated_files(), "a.sql\nnew a\nb.yml\nnew b\nc.sql\nnew c\n");
    stat(changes.items[0].path, &status);
    cr_expect_eq(status.st_mode & 0777, 0640);
}

Test(file_swap, spares_a_file_that_was_edited_meanwhile)
{
    FileChanges changes = three_changes("new c");
    test_write("shop/b.yml", "someone else's");
    expect_no_swap(changes, "b.yml has changed since");
}

Test(file_swap, changes_nothing_where_the_last_file_has_no_room)
{
    FileChanges changes = three_changes(arena_printf(test_arena(), "%100000s", "new c"));
    signal(SIGXFSZ, SIG_IGN);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){50000, 50000}), 0);
    expect_no_swap(changes, "c.sql: File too large");
}

Test(file_swap, changes_nothing_after_a_signal)
{
    FileChanges changes = three_changes("new c");
    cancel_on_signals();
    raise(SIGTERM);
    expect_no_swap(changes, "interrupted");
}

Test(migrate, puts_the_files_back_where_a_report_cannot_be_written)
{
    migrated_prepare(NULL);
    migrated_add_model("fct", OLD_FCT);
    const char *before = migrated_files();
    Checked run = migrated_run("--write --html /dev/full --no-diagnose " FEW_RUNS);
    cr_expect_eq(run.outcome.status, 2);
    expect_holds(run.outcome.err, "every file of the project is as it was");
    expect_lacks(run.outcome.err, "Wrote");
    expect_text(json_text_at(run.report, "written"), "false");
    expect_text(migrated_files(), before);
}

/* The report goes to a pipe, which holds the command at the point where its files are already replaced. */
Test(migrate, puts_the_files_back_after_a_signal_that_follows_the_writes)
{
    migrated_prepare(NULL);
    migrated_add_model("fct", OLD_FCT);
    const char *before = migrated_files();
    Strings command = migrated_command("--write --junit pipe --no-diagnose " FEW_RUNS);
    command.count--;
    const char *script =
        arena_printf(test_arena(),
                     "mkfifo pipe; %s & child=$!\n"
                     "until grep -q microbatch shop/models/fct.sql; do kill -0 $child || exit 9; sleep 0.02; done\n"
                     "kill -TERM $child; exec 3<>pipe; wait $child",
                     strings_join(test_arena(), command, " "));
    Outcome outcome = test_spawn((const char *const[]){"sh", "-c", script, NULL});
    cr_expect_eq(outcome.status, 128 + SIGTERM, "%s", outcome.err);
    expect_holds(outcome.err, "interrupted; every file of the project is as it was");
    expect_text(migrated_files(), before);
}
