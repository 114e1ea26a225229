#include "checks/diagnose/finding.h"

#include "adapters/sample.h"
#include "base/secret.h"
#include "checks/diagnose/lost.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_SAMPLES = 5
};

void finding_fact(Diagnosis *diagnosis, Finding *finding, const char *key, Datum value)
{
    facts_add(diagnosis->lab->arena, &finding->facts, key, value);
}

EvidenceTable *finding_table(Diagnosis *diagnosis, Finding *finding, const char *key, const char *title,
                             const char *columns)
{
    Arena *arena = diagnosis->lab->arena;
    LIST_PUSH(arena, &finding->tables,
              (EvidenceTable){.key = key, .title = title, .columns = strings_split(arena, columns, ' ')});
    return &finding->tables.items[finding->tables.count - 1];
}

void table_add(Diagnosis *diagnosis, EvidenceTable *table, Datum cell)
{
    LIST_PUSH(diagnosis->lab->arena, &table->cells, cell);
}

static void add_samples(Diagnosis *diagnosis, Finding *finding)
{
    const ComparePlan *plan = diagnosis->ledger.plan;
    if (!plan->options.samples || !diagnosis->search) { /* `compare` shows its own, and would read the tables again */
        return;
    }
    Rows rows =
        ledger_samples(&diagnosis->ledger, plan->options.samples < MOST_SAMPLES ? plan->options.samples : MOST_SAMPLES);
    EvidenceTable *table = finding_table(diagnosis, finding, "sample_rows", "Sample rows", "only_in");
    for (size_t i = 0; i < plan->shared.count; i++) {
        LIST_PUSH(diagnosis->lab->arena, &table->columns, plan->shared.items[i].legacy.name);
    }
    bool between_versions = diagnosis->severity == SEVERITY_ERROR;
    const char *first = between_versions ? "legacy" : "full refresh";
    const char *second = between_versions ? "microbatch" : "both versions";
    for (size_t row = 0; row < rows.count; row++) {
        table_add(diagnosis, table, datum_text(rows_integer(&rows, row, 0) > 0 ? first : second));
        for (size_t i = 0; i < plan->shared.count; i++) {
            table_add(diagnosis, table, datum_text(sample_value(diagnosis->lab->arena, rows_text(&rows, row, i + 1))));
        }
    }
}

/* Whether the old model's real table has any row of the last claim as its replay has it. */
static bool real_table_shows(Diagnosis *diagnosis, const Suspect *legacy)
{
    const RealTable *real = &diagnosis->search->real;
    if (real->far_apart || !real->rows) {
        return !real->far_apart;
    }
    const char *replayed = suspect_count(diagnosis, legacy, diagnosis->search->plan->legacy);
    const char *same =
        lab_text(diagnosis->lab, "and %s = %s limit 1", suspect_count(diagnosis, legacy, real->rows), replayed);
    return ledger_claimed(&diagnosis->ledger, "1", same).count > 0 || lab_forgive(diagnosis->lab);
}

void finding_blame(Diagnosis *diagnosis, Finding *finding, const Suspect *suspect)
{
    finding->unconfirmed = suspect->side == SIDE_LEGACY && !real_table_shows(diagnosis, suspect);
    finding->side = finding->unconfirmed ? SIDE_UNKNOWN : suspect->side;
    finding->file = vertex_file(diagnosis->lab->arena, suspect->variant.version->vertex);
}

Finding *finding_add(Diagnosis *diagnosis, Finding draft, Claim claim)
{
    draft.severity = diagnosis->severity;
    draft.rows = ledger_claim(&diagnosis->ledger, claim);
    if (!draft.rows) {
        return NULL;
    }
    draft.lost_rows = claim.charged == SIDE_LEGACY ? 0 : lost_in_claim(diagnosis);
    add_samples(diagnosis, &draft);
    Findings *findings = &diagnosis->model->findings;
    LIST_PUSH(diagnosis->lab->arena, findings, draft);
    return &findings->items[findings->count - 1];
}

Finding *finding_claim(Diagnosis *diagnosis, const Suspect *suspect, const char *code, const char *amount)
{
    Finding draft = {code, .message = "", .side = diagnosis->severity == SEVERITY_WARNING ? SIDE_BOTH : SIDE_UNKNOWN};
    Finding *finding =
        finding_add(diagnosis, draft, (Claim){amount, .charged = suspect ? suspect->shape : SIDE_UNKNOWN});
    if (finding && suspect) {
        finding_blame(diagnosis, finding, suspect);
    }
    return finding;
}

Finding *finding_claim_kind(Diagnosis *diagnosis, const Suspect *suspect, const char *code, const char *kind,
                            const char *amount)
{
    Finding *finding = finding_claim(diagnosis, suspect, code, amount);
    if (finding) {
        finding->subject = kind;
        finding_fact(diagnosis, finding, "kind", datum_text(kind));
    }
    return finding;
}

void finding_because(Diagnosis *diagnosis, Finding *finding, const char *format, ...)
{
    Lab *lab = diagnosis->lab;
    va_list arguments;
    va_start(arguments, format);
    const char *reason = arena_vprintf(lab->arena, format, arguments);
    va_end(arguments);
    const char *rows = text_count(lab->arena, finding->rows, "row");
    finding->message = diagnosis->severity == SEVERITY_ERROR
                           ? lab_text(lab, "%s %s because %s", rows, finding->rows == 1 ? "differs" : "differ", reason)
                           : lab_text(lab, "Both versions differ from a full refresh in %s, because %s", rows, reason);
}

void finding_fix(Diagnosis *diagnosis, Finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *advice = arena_vprintf(diagnosis->lab->arena, format, arguments);
    va_end(arguments);
    const char *text = advice;
    if (finding->unconfirmed) {
        text = lab_text(diagnosis->lab,
                        "The real table %s does not have this fault, so it may come from an assumption of the replay. "
                        "Check the load times, and give the real run times with --schedule.",
                        diagnosis->search->real.name);
    } else if (finding->side == SIDE_LEGACY) {
        advice[0] = (char)tolower((unsigned char)advice[0]);
        text = lab_text(diagnosis->lab, "The rewrite does not have this fault. To fix the old model too: %s", advice);
    }
    finding->fix.text = text;
}

void finding_at_word(Finding *finding, const Suspect *suspect, const char *word)
{
    const char *code = suspect->variant.version->vertex->node->code;
    const char *found = code ? strstr(code, word) : NULL;
    finding->line = found != NULL;
    for (const char *at = code; found && at < found; at++) {
        finding->line += *at == '\n';
    }
}

bool finding_range(Diagnosis *diagnosis, Window *out)
{
    const char *finite = lab_text(diagnosis->lab, "and abs(bp_event) < %lld", (long long)SQL_EPOCH_INFINITY);
    Rows rows = ledger_claimed(&diagnosis->ledger, "min(bp_event), max(bp_event)", finite);
    if (!rows.count || !rows_text(&rows, 0, 0)) {
        return false;
    }
    *out = (Window){rows_integer(&rows, 0, 0) * SECOND, rows_integer(&rows, 0, 1) * SECOND};
    return true;
}

Strings changed_columns(Diagnosis *diagnosis, const char *amount)
{
    Strings all = ledger_changed_columns(&diagnosis->ledger, amount);
    Strings steady = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (!strings_contain(diagnosis->swaying_columns, all.items[i])) {
            LIST_PUSH(diagnosis->lab->arena, &steady, all.items[i]);
        }
    }
    return steady.count ? steady : all;
}

Strings finding_changed_columns(Diagnosis *diagnosis, Finding *finding)
{
    Strings columns = changed_columns(diagnosis, NULL);
    finding_fact(diagnosis, finding, "changed_columns", datum_texts(columns));
    return columns;
}

/* The rest of the line from `start`, less white space. */
static const char *line_from(Arena *arena, const char *start)
{
    enum {
        MOST_BYTES = 200
    };
    const char *line = secret_scrub(arena, arena_strndup(arena, start, strcspn(start, "\n")));
    return text_trim(arena, arena_strndup(arena, line, strnlen(line, MOST_BYTES)));
}

void finding_at_sql(Diagnosis *diagnosis, Finding *finding, const Rendered *rendered, const char *start)
{
    rendered_origin(rendered, (size_t)(start - rendered->sql), &finding->file, &finding->line);
    while (start > rendered->sql && start[-1] != '\n') {
        start--;
    }
    finding_fact(diagnosis, finding, "sql", datum_text(line_from(diagnosis->lab->arena, start)));
}

void finding_at_divergence(Diagnosis *diagnosis, Finding *finding, const Rendered *rendered, const Rendered *other)
{
    Lab *lab = diagnosis->lab;
    Tokens own = sql_code_tokens(lab->arena, &lab->sql.dialect->lexicon, rendered->sql);
    Tokens others = sql_code_tokens(lab->arena, &lab->sql.dialect->lexicon, other->sql);
    for (size_t i = 0; i < own.count; i++) {
        if (!text_equal_folded(token_text(lab->arena, own.items[i]), token_text(lab->arena, token_at(others, i)))) {
            finding_at_sql(diagnosis, finding, rendered, own.items[i].start);
            return;
        }
    }
}

Strings key_names(const Diagnosis *diagnosis)
{
    return ledger_names(&diagnosis->ledger, diagnosis->ledger.key);
}
