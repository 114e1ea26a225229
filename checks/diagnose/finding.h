/* Turns a claim on the ledger into a finding. */
#ifndef CHECKS_DIAGNOSE_FINDING_H
#define CHECKS_DIAGNOSE_FINDING_H

#include "checks/diagnose/diagnosis.h"

/* Claims `amount`, and adds a finding with sample rows, good until the next one; or gives NULL where that took no row.
 * The amount comes off the blame of `suspect`, which may be NULL. */
Finding *finding_claim(Diagnosis *diagnosis, const Suspect *suspect, const char *code, const char *amount);
/* The same, for one of the kinds that a code has. */
Finding *finding_claim_kind(Diagnosis *diagnosis, const Suspect *suspect, const char *code, const char *kind,
                            const char *amount);
/* The same, starting from a draft. */
Finding *finding_add(Diagnosis *diagnosis, Finding draft, Claim claim);
/* Gives it the suspect's side and file. */
void finding_blame(Diagnosis *diagnosis, Finding *finding, const Suspect *suspect);
/* Its message, from a clause that follows "because". */
PRINTF_LIKE(3, 4) void finding_because(Diagnosis *diagnosis, Finding *finding, const char *format, ...);
/* Its fix. Where the legacy model alone is at fault, the text opens by saying that the rewrite corrects it. */
PRINTF_LIKE(3, 4) void finding_fix(Diagnosis *diagnosis, Finding *finding, const char *format, ...);
void finding_fact(Diagnosis *diagnosis, Finding *finding, const char *key, Datum value);
/* Good until the next one. `columns` are parted by spaces. */
EvidenceTable *finding_table(Diagnosis *diagnosis, Finding *finding, const char *key, const char *title,
                             const char *columns);
void table_add(Diagnosis *diagnosis, EvidenceTable *table, Datum cell);
/* Points it at the first line of the suspect's file that holds `word`. */
void finding_at_word(Finding *finding, const Suspect *suspect, const char *word);
/* Points it at where this part of the SQL was written, and quotes the line. */
void finding_at_sql(Diagnosis *diagnosis, Finding *finding, const Rendered *rendered, const char *start);
/* The same for the first word that `other` does not have. */
void finding_at_divergence(Diagnosis *diagnosis, Finding *finding, const Rendered *rendered, const Rendered *other);
/* The first and last event time of the last claim, which is false where it has none. */
bool finding_range(Diagnosis *diagnosis, Window *out);
/* As ledger_changed_columns, less those that the order of rows changes anyway. */
Strings changed_columns(Diagnosis *diagnosis, const char *amount);
/* Adds and gives those of the last claim. */
Strings finding_changed_columns(Diagnosis *diagnosis, Finding *finding);
Strings key_names(const Diagnosis *diagnosis);

#endif
