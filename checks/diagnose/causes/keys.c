/* A unique_key that does not stand for one row: it is tried with one that does. */
#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/entity_key.h"
#include "checks/diagnose/origin.h"

static const char *listed(Lab *lab, Strings key)
{
    return strings_join(lab->arena, key, ", ");
}

static void propose_key(Diagnosis *diagnosis, Finding *finding, Suspect *suspect, const Variant *rekeyed)
{
    Lab *lab = diagnosis->lab;
    Strings key = rekeyed->config.unique_key;
    finding_fact(diagnosis, finding, "key", datum_texts(suspect->variant.config.unique_key));
    finding_at_word(finding, suspect, "unique_key");
    finding_fix(diagnosis, finding, "Set unique_key=['%s'].", strings_join(lab->arena, key, "', '"));
    facts_add(lab->arena, &finding->fix.config, "unique_key", datum_texts(key));
    finding_verify(diagnosis, finding, suspect, rekeyed);
    suspect_adopt(diagnosis, suspect, rekeyed);
    lab_forgive(lab);
}

/* The blame that the key does away with. A merge may refuse it, which shows no more than that it is not the one. */
static const char *mended_by_key(Diagnosis *diagnosis, const Suspect *suspect, Strings key, Variant *rekeyed)
{
    *rekeyed = variant_with(diagnosis->lab, suspect->variant, (Edit){EDIT_KEY, .columns = key});
    const char *amount = suspect_mended_by(diagnosis, suspect, rekeyed);
    return lab_forgive(diagnosis->lab) ? "0" : amount;
}

/* Whether the query gives one key in periods that are this many apart. */
static bool key_spans(Diagnosis *diagnosis, const Suspect *suspect, int periods)
{
    Lab *lab = diagnosis->lab;
    const char *reference = suspect_reference_table(diagnosis, suspect);
    const char *period =
        sql_floor_divide(lab->sql, ledger_event(&diagnosis->ledger, suspect_shape_of(diagnosis, suspect, reference)),
                         period_unit(lab->tested->period) / SECOND);
    return lab_query(lab, lab_text(lab, "select 1 from %s group by %s having max(%s) >= min(%s) + %d limit 1",
                                   reference, listed(lab, suspect->variant.config.unique_key), period, period, periods))
               .count > 0;
}

/* A key that tells most rows apart may come again as a row that was sent again, but not among totals by period. One
 * that does not may be a local day, which lies in two periods. */
static bool lacks_period(Diagnosis *diagnosis, const Suspect *suspect)
{
    if (!suspect_has_ledger_key(diagnosis, suspect)) {
        return key_spans(diagnosis, suspect, 2);
    }
    Period grain = PERIOD_HOUR;
    return diagnosis->reference_repeats_key && suspect_grain(diagnosis, suspect, &grain) &&
           origin_across_rows(diagnosis->lab->sql, suspect_whole_query(diagnosis, suspect, NULL),
                              diagnosis->model->comparison->sample_columns)
                   .kind == ORIGIN_GROUP &&
           key_spans(diagnosis, suspect, 1);
}

void cause_coarse_key(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    Strings own = suspect->variant.config.unique_key;
    if (!lab->event_time || !suspect_merges(diagnosis, suspect) || !suspect_has_blame(diagnosis, suspect, -1) ||
        !lacks_period(diagnosis, suspect)) {
        return;
    }
    Strings wider = {0};
    for (size_t i = 0; i <= own.count; i++) {
        LIST_PUSH(lab->arena, &wider, i < own.count ? own.items[i] : lab->event_time);
    }
    Variant rekeyed;
    Finding *finding = finding_claim_kind(diagnosis, suspect, "deduplication", "coarse_key",
                                          mended_by_key(diagnosis, suspect, wider, &rekeyed));
    if (finding) {
        const Taken *taken = &diagnosis->ledger.taken;
        if (finding->side == SIDE_MICROBATCH && taken->legacy > taken->microbatch) { /* whatever key lives on */
            finding->lost_rows = taken->legacy - taken->microbatch;
        }
        finding_because(diagnosis, finding,
                        "the unique_key of %s (%s) lacks %s, so each write replaces the rows of other %ss.",
                        suspect->name, listed(lab, own), lab->event_time, period_name(lab->tested->period));
        propose_key(diagnosis, finding, suspect, &rekeyed);
    }
}

/* What the rows that meet `kept` share with rows that the query still gives. */
static ColumnIndexes lasting_key(Diagnosis *diagnosis, const Suspect *suspect, const char *kept)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    const char *reference = suspect_reference_table(diagnosis, suspect);
    Expressions given = ledger_values(ledger, suspect_shape_of(diagnosis, suspect, reference));
    Expressions values = ledger_values(ledger, SIDE_BOTH);
    Text live = {.arena = lab->arena};
    Text gone = {.arena = lab->arena};
    for (size_t i = 0; i < values.count; i++) {
        text_addf(&live, "%s as %s, ", given.items[i].sql, values.items[i].sql);
        text_addf(&gone, "%s, ", values.items[i].sql);
    }
    const char *rows =
        lab_text(lab,
                 "(select %s1 as bp_live from %s union all select %s0 from %s where bp_id in (select "
                 "bp_id from %s where %s > 0))",
                 text_string(&live), reference, text_string(&gone), ledger->differences.sql, ledger->table.sql, kept);
    /* Of a key of several columns, only a part can last. */
    ColumnIndexes skipped = {0};
    for (size_t i = 0; i < values.count; i++) {
        if (column_indexes_contain(ledger->key, i) == (ledger->key.count == 1)) {
            LIST_PUSH(lab->arena, &skipped, i);
        }
    }
    bool has_any_key = false;
    return entity_key(lab, rows, values, skipped, &has_any_key);
}

static const char *key_and_time(Diagnosis *diagnosis, ColumnIndexes key, Side shape)
{
    Ledger *ledger = &diagnosis->ledger;
    Expressions values = ledger_picked(ledger, key, shape);
    if (ledger->key.count == 1) { /* some other column may match by chance, but not at the same time too */
        LIST_PUSH(diagnosis->lab->arena, &values,
                  (Expression){shape == SIDE_BOTH ? "bp_event" : ledger_event(ledger, shape),
                               {.type = "bigint", .kind = KIND_INTEGER}});
    }
    return sql_row_id(diagnosis->lab->sql, values);
}

/* By the suspect's own key the kept rows are gone from the query, and by a lasting one they are still there. */
static const char *outlived_own_key(Diagnosis *diagnosis, const Suspect *suspect, const char *gone, Strings *names)
{
    Lab *lab = diagnosis->lab;
    Ledger *ledger = &diagnosis->ledger;
    const char *kept = suspect_blame_where(diagnosis, suspect, gone);
    ColumnIndexes key = ledger_count(ledger, kept) ? lasting_key(diagnosis, suspect, kept) : (ColumnIndexes){0};
    const char *reference = suspect_reference_table(diagnosis, suspect);
    if (!key.count) {
        return "0";
    }
    *names = ledger_names(ledger, key);
    return amount_where(lab,
                        lab_text(lab, "bp_id in (select bp_id from %s where %s in (select %s from %s))",
                                 ledger->differences.sql, key_and_time(diagnosis, key, SIDE_BOTH),
                                 key_and_time(diagnosis, key, suspect_shape_of(diagnosis, suspect, reference)),
                                 reference),
                        kept);
}

/* Other columns may be unique by chance. */
static bool is_fit_to_propose(const Diagnosis *diagnosis, const Suspect *suspect, Strings key)
{
    bool fit = !suspect_has_ledger_key(diagnosis, suspect) || diagnosis->ledger.key.count > 1;
    for (size_t i = 0; i < key.count; i++) {
        fit = fit || is_named_as_key(key.items[i]) ||
              (key.count > 1 && text_equal_folded(key.items[i], diagnosis->lab->event_time));
    }
    return fit;
}

void cause_changing_key(Diagnosis *diagnosis, Suspect *suspect)
{
    Lab *lab = diagnosis->lab;
    if (!suspect_merges(diagnosis, suspect) || !diagnosis->ledger.key.count ||
        !suspect_has_blame(diagnosis, suspect, 1)) {
        return;
    }
    const char *given = suspect_matches(diagnosis, suspect, suspect_reference_table(diagnosis, suspect), MATCH_KEY);
    const char *old =
        lab_text(lab, "%s > 0 and bp_null_key = 0 and %s = 0", suspect->sign, suspect_reference(diagnosis, suspect));
    Strings key = key_names(diagnosis);
    Variant rekeyed;
    const char *amount = "0";
    if (suspect_has_ledger_key(diagnosis, suspect)) {
        amount = outlived_own_key(diagnosis, suspect, lab_text(lab, "%s and %s = 0", old, given), &key);
    } else {
        const char *twice = lab_text(lab, "%s and %s > 0 and %s > %s", old, given,
                                     suspect_matches(diagnosis, suspect, suspect->mended, MATCH_KEY), given);
        if (ledger_count(&diagnosis->ledger, suspect_blame_where(diagnosis, suspect, twice))) {
            amount = amount_where(lab, twice, mended_by_key(diagnosis, suspect, key, &rekeyed));
        }
    }
    rekeyed = variant_with(lab, suspect->variant, (Edit){EDIT_KEY, .columns = key});
    Finding *finding = finding_claim_kind(diagnosis, suspect, "deduplication", "changing_key", amount);
    if (!finding) {
        return;
    }
    finding_because(diagnosis, finding,
                    "the unique_key of %s (%s) is made from a column that changes, so the newer version of a row does "
                    "not replace the old one.",
                    suspect->name, listed(lab, suspect->variant.config.unique_key));
    if (is_fit_to_propose(diagnosis, suspect, key)) {
        propose_key(diagnosis, finding, suspect, &rekeyed);
    } else {
        finding_at_word(finding, suspect, "unique_key");
        finding_fix(diagnosis, finding, "Make the key from columns that never change.");
    }
}
