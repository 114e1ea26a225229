#include "cli/manual.h"

#include "cli/help.h"

typedef struct {
    const char *term;
    const char *text;
} Entry;

static const Entry VALUES[] = {
    {"TIME",
     "ISO 8601 with the year first, such as 2025-03-01, 2025-03-01 06:00 or 2025-03-01T06:00:00+01:00. It is in "
     "UTC unless it has an offset."},
    {"DURATION", "A whole number and a unit, such as 30s, 90m, 6h, 14d or 2w."},
    {"--flag=VALUE", "The same as --flag VALUE, and the way to give a value that starts with two dashes."},
    {"--", "Ends the flags: every later word is an operand."},
    {0},
};

static const Entry STATUSES[] = {
    {"0", "The check passed."},
    {"1", "The check failed: it found an error, or a warning under --fail-on warning."},
    {"2", "Something could not be checked, or there was nothing to check."},
    {"130, 143", "SIGINT or SIGTERM arrived. The scratch tables were dropped first."},
    {0},
};

static const Entry ENVIRONMENT[] = {
    {"BATCHPROOF_DB", "The database, where --db is not given."},
    {"DBT_PROJECT_DIR, DBT_PROFILES_DIR, DBT_PROFILE, DBT_TARGET",
     "As in dbt. Each may also start with DBT_ENGINE_, which wins, and may stand in a .env file."},
    {"DBT_ENV_SECRET*", "Their values are replaced by asterisks in all output."},
    {"PGHOST, PGUSER, PGPASSWORD, ...", "What a postgresql:// URL leaves out, as for psql."},
    {"NO_COLOR", "Turns colour off."},
    {"GITHUB_ACTIONS", "When true, findings are also printed as annotations."},
    {0},
};

/* What one kind of document looks like. */
typedef struct {
    void (*heading)(Text *out, int level, const char *title);
    void (*paragraph)(Text *out, const char *text);
    void (*code)(Text *out, const char *lines);
    const char *list_start; /* with %s for what the terms are */
    void (*entry)(Text *out, Entry entry);
    const char *list_end;
} Typography;

static void open_list(Text *out, const Typography *type, const char *terms)
{
    text_add(out, text_replace(out->arena, type->list_start, "%s", terms));
}

static void add_flags(Text *out, const Typography *type, Flags flags, OptionGroup group)
{
    bool any = false;
    for (size_t i = 0; i < flags.count; i++) {
        const Flag *flag = &flags.items[i];
        if (flag->group == group) {
            if (!any) {
                open_list(out, type, "Flag");
            }
            any = true;
            type->entry(out, (Entry){help_flag_form(out->arena, flag), help_flag_text(out->arena, flag)});
        }
    }
    text_add(out, any ? type->list_end : "");
}

static void add_command(Text *out, const Typography *type, const Command *command)
{
    Arena *arena = out->arena;
    type->heading(out, 2, command->name);
    type->code(out, help_usage(arena, command));
    type->paragraph(out, command->description);
    add_flags(out, type, command_flags(arena, command), 0);
    Strings groups = {0};
    for (unsigned group = 1; group <= command->groups; group <<= 1) {
        if (command->groups & group) {
            LIST_PUSH(arena, &groups, help_group_title(group));
        }
    }
    if (groups.count) {
        type->paragraph(out, arena_printf(arena, "Shared flags: %s.", strings_join(arena, groups, ", ")));
    }
    if (command->examples) {
        type->code(out, text_trim(arena, command->examples));
    }
}

static void add_entries(Text *out, const Typography *type, const char *title, const char *terms, const Entry *entries)
{
    type->heading(out, 1, title);
    open_list(out, type, terms);
    for (; entries->term; entries++) {
        type->entry(out, *entries);
    }
    text_add(out, type->list_end);
}

static void add_reference(Text *out, const Typography *type)
{
    Command every_group = {0};
    type->heading(out, 1, "Commands");
    open_list(out, type, "Command");
    for (const Command *const *command = COMMANDS; *command; command++) {
        type->entry(out, (Entry){(*command)->name, (*command)->summary});
        every_group.groups |= (*command)->groups;
    }
    text_add(out, type->list_end);
    for (const Command *const *command = COMMANDS; *command; command++) {
        add_command(out, type, *command);
    }
    type->heading(out, 1, "Shared flags");
    for (unsigned group = 1; group <= every_group.groups; group <<= 1) {
        if (every_group.groups & group) {
            type->heading(out, 2, help_group_title(group));
            add_flags(out, type, command_flags(out->arena, &every_group), group);
        }
    }
    add_entries(out, type, "Values", "Form", VALUES);
    add_entries(out, type, "Exit status", "Status", STATUSES);
    add_entries(out, type, "Environment", "Variable", ENVIRONMENT);
}

static const char *roff(Arena *arena, const char *text)
{
    text = text_replace(arena, text_replace(arena, text, "\\", "\\e"), "-", "\\-");
    text = text_replace(arena, text_replace(arena, text, "'", "\\(aq"), "\n.", "\n\\&.");
    return arena_printf(arena, "%s%s", text[0] == '.' ? "\\&" : "", text);
}

static void roff_heading(Text *out, int level, const char *title)
{
    text_addf(out, ".%s %s\n", level == 1 ? "SH" : "SS", level == 1 ? text_upper(out->arena, title) : title);
}

static void roff_paragraph(Text *out, const char *text)
{
    text_addf(out, ".PP\n%s\n", roff(out->arena, text_trim(out->arena, text)));
}

static void roff_code(Text *out, const char *lines)
{
    text_addf(out, ".IP\n.nf\n%s\n.fi\n", roff(out->arena, lines));
}

static void roff_entry(Text *out, Entry entry)
{
    text_addf(out, ".TP\n\\fB%s\\fR\n%s\n", roff(out->arena, entry.term), roff(out->arena, entry.text));
}

const char *manual_roff(Arena *arena)
{
    static const Typography ROFF = {roff_heading, roff_paragraph, roff_code, "", roff_entry, ""};
    Text out = {.arena = arena};
    text_add(&out,
             ".TH BATCHPROOF 1 \"\" \"batchproof " BATCHPROOF_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
             ".SH NAME\nbatchproof \\- check that a dbt model keeps its rows when it moves to microbatch\n"
             ".SH SYNOPSIS\n\\fBbatchproof\\fR \\fICOMMAND\\fR [\\fIFLAGS\\fR]\n.br\n"
             "\\fBbatchproof\\fR [\\fICOMMAND\\fR] \\fB\\-\\-help\\fR\n.br\n\\fBbatchproof \\-\\-version\\fR\n"
             ".SH DESCRIPTION\nbatchproof replays a dbt model that uses is_incremental() beside its microbatch "
             "rewrite, compares the two tables per day and row for row, and names the cause of each difference.\n");
    add_reference(&out, &ROFF);
    return text_string(&out);
}

static const char *markdown(Arena *arena, const char *text)
{
    return text_replace(arena, text_replace(arena, text, "*", "\\*"), "<", "\\<");
}

static void markdown_heading(Text *out, int level, const char *title)
{
    text_addf(out, "\n%s %s\n", level == 1 ? "##" : "###", title);
}

static void markdown_paragraph(Text *out, const char *text)
{
    text_addf(out, "\n%s\n", markdown(out->arena, text_trim(out->arena, text)));
}

static void markdown_code(Text *out, const char *lines)
{
    text_addf(out, "\n```sh\n%s\n```\n", lines);
}

static void markdown_entry(Text *out, Entry entry)
{
    text_addf(out, "| `%s` | %s |\n", text_replace(out->arena, entry.term, "|", "\\|"),
              text_replace(out->arena, markdown(out->arena, entry.text), "|", "\\|"));
}

const char *manual_markdown(Arena *arena)
{
    static const Typography MARKDOWN = {
        markdown_heading, markdown_paragraph, markdown_code, "\n| %s | Meaning |\n|---|---|\n", markdown_entry, "",
    };
    Text out = {.arena = arena};
    text_add(&out, "# Commands and flags\n");
    add_reference(&out, &MARKDOWN);
    return text_string(&out);
}
