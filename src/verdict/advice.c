#include "verdict/advice.h"

/* -1 where the fix sets none. */
static int64_t proposed_lookback(const Finding *finding)
{
    for (size_t i = 0; finding->fix.text && i < finding->fix.config.count; i++) {
        if (text_equal(finding->fix.config.items[i].key, "lookback")) {
            return finding->fix.config.items[i].value.integer;
        }
    }
    return -1;
}

static bool outranks(const Finding *one, const Finding *other)
{
    return one->fix.verified == other->fix.verified ? proposed_lookback(one) > proposed_lookback(other)
                                                    : one->fix.verified;
}

void advice_settle_lookback(Arena *arena, ModelReport *model)
{
    const Finding *best = NULL;
    for (size_t i = 0; i < model->findings.count; i++) {
        const Finding *finding = &model->findings.items[i];
        if (proposed_lookback(finding) >= 0 && (!best || outranks(finding, best))) {
            best = finding;
        }
    }
    for (size_t i = 0; best && i < model->findings.count; i++) {
        Finding *finding = &model->findings.items[i];
        long long own = proposed_lookback(finding);
        long long chosen = proposed_lookback(best);
        if (own > chosen) {
            finding->fix.text = arena_printf(arena,
                                             "%s The replay proved lookback=%lld. Take that, unless rows can arrive "
                                             "later than they did in the replayed runs.",
                                             finding->fix.text, chosen);
        } else if (own >= 0 && own < chosen) {
            finding->fix.text =
                arena_printf(arena, "%s The finding `%s` needs lookback=%lld, so take that larger value.",
                             finding->fix.text, best->code, chosen);
        }
    }
}
