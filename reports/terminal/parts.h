/* The pieces of the terminal's summary. Each spells out the control codes in every string that it is given. */
#ifndef REPORTS_TERMINAL_PARTS_H
#define REPORTS_TERMINAL_PARTS_H

#include "reports/formats.h"
#include "reports/phrases.h"

/* A style is one of these, a tone's colour, or NULL. */
#define BOLD "1"
#define FAINT "2"

typedef struct {
    Arena *arena;
    Text out;
    TerminalStyle style;
    bool detailed;
    const char *model; /* of the last heading */
    Facts said;        /* the text of each finding that was printed, with its model's name */
} Screen;

/* elements.c */
const char *screen_colour(Tone tone);
void screen_styled(Screen *screen, const char *style, const char *text);
void screen_prose(Screen *screen, size_t indent, const char *text);
void screen_labelled(Screen *screen, size_t indent, const char *style, const char *label, const char *text);
/* Never wrapped, so that it can be pasted. */
void screen_line(Screen *screen, size_t indent, const char *style, const char *text);
void screen_remainder(Screen *screen, size_t indent, size_t shown, size_t total);
void screen_commands(Screen *screen, size_t indent, Strings commands);
void screen_table(Screen *screen, const EvidenceTable *table, size_t total);
void screen_facts(Screen *screen, size_t indent, Facts facts);
/* A model's name, how it stands, and `outcome`, which may be empty. */
void screen_heading(Screen *screen, const ModelReport *model, Severity fail_on, const char *outcome);
void screen_finding(Screen *screen, const Finding *finding);
/* `command` may be NULL. */
void screen_step(Screen *screen, size_t index, const char *text, const char *command);
void screen_kept_tables(Screen *screen, const ReplayRecord *replay);

/* digest.c */
bool screen_has_digest(const Screen *screen, const Report *report);
void screen_digest(Screen *screen, const Report *report);

/* migration.c */
void screen_migration(Screen *screen, const Report *report);
void screen_move(Screen *screen, const ModelReport *model, Severity fail_on);

/* plan.c */
void screen_plan(Screen *screen, const Report *report);

#endif
