/* A side has further copies of a row that both have, or holds a key several times that the other holds once. */
#include "checks/diagnose/signs/list.h"

static const char *side_keys(const Inquiry *inquiry, Side side)
{
    const ComparePlan *plan = inquiry->plan;
    Text query = {.arena = inquiry->arena};
    text_add(&query, "select ");
    for (size_t i = 0; i < plan->key.count; i++) {
        const SharedColumn *column = &plan->shared.items[plan->key.items[i]];
        text_addf(&query, "%s as k%zu, ", compare_value(inquiry->sql, column, side).sql, i);
    }
    /* The other copy may stand on any day. */
    text_addf(&query, "%d as bp_legacy %s", side == SIDE_LEGACY, compare_from(inquiry->sql, plan, side, NULL));
    return text_string(&query);
}

/* Joins the differing keys that one side holds once and the other more often. */
static const char *repeated_keys(const Inquiry *inquiry)
{
    Arena *arena = inquiry->arena;
    Strings keys = {0};
    Strings equal = {0};
    for (size_t i = 0; i < inquiry->plan->key.count; i++) {
        strings_addf(arena, &keys, "k%zu", i);
        strings_addf(arena, &equal, "k%zu = c%zu", i, inquiry->plan->key.items[i]);
    }
    const char *list = strings_join(arena, keys, ", ");
    const char *on = strings_join(arena, equal, " and ");
    return arena_printf(arena,
                        "left join (\n  select %s, sum(bp_legacy) as bp_in_legacy from (\n  %s\n  union all\n  %s\n"
                        "  ) as bp_keys join (select distinct %s from bp_difference) as bp_wanted on %s\n"
                        "  group by %s having count(*) > 2 and (sum(bp_legacy) = 1 or sum(1 - bp_legacy) = 1)\n"
                        ") as bp_repeated on %s",
                        list, side_keys(inquiry, SIDE_LEGACY), side_keys(inquiry, SIDE_MICROBATCH),
                        compare_key_list(arena, inquiry->plan), on, list, on);
}

static void describe(const Inquiry *inquiry, const Taken *taken, Finding *finding)
{
    Arena *arena = inquiry->arena;
    Strings key = inquiry->comparison->key;
    const char *copies = text_count(arena, finding->rows, "row");
    const char *repeated =
        key.count ? arena_printf(arena, "the key (%s) of a row", strings_join(arena, key, ", ")) : "a row";
    finding->side = !taken->microbatch ? SIDE_LEGACY : taken->legacy ? SIDE_BOTH : SIDE_MICROBATCH;
    finding->message = arena_printf(arena, "In %s, %s repeat%s %s that the other table has less often.",
                                    finding->side == SIDE_BOTH ? "one table" : side_table(finding->side), copies,
                                    finding->rows == 1 ? "s" : "", repeated);
    if (key.count) {
        facts_add(arena, &finding->facts, "key", datum_texts(key));
    }
    finding->fix.text = finding->side == SIDE_LEGACY
                            ? "The new table does not have these duplicates. Look in the old model for a missing or "
                              "NULL unique_key, or a merge predicate narrower than its filter."
                            : "A batch replaces only its own window, so a row that is sent again with another time "
                              "stays twice. Deduplicate upstream, and give the model's main input an event_time.";
}

void sign_deduplication(Diagnosis *diagnosis)
{
    const Inquiry *inquiry = diagnosis->inquiry;
    Claim repeats = {.amount = "bp_copies > abs(bp_surplus)"};
    if (inquiry->plan->key.count) {
        repeats.amount = lab_text(inquiry->lab, "%s or bp_in_legacy is not null", repeats.amount);
        repeats.join = repeated_keys(inquiry);
    } else if (!inquiry->comparison->extra_copies) {
        return;
    }
    Finding *finding = inquiry_claim(diagnosis, (Finding){.code = "deduplication"}, repeats);
    if (finding) {
        describe(inquiry, &diagnosis->ledger.taken, finding);
    }
}
