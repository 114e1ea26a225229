#include "checks/verify/treatment/case.h"

bool full_refresh_weigh(Case *at, Db *second, Examination *whole, const char **refusal, Error *err)
{
    const Subject *subject = at->subject;
    int64_t kept = at->kept_rows;
    int64_t repeated = 0;
    *whole = (Examination){.rebuild = {subject, at->examination->rebuild.parents, .window = ALL_TIME},
                           .ignores_where = true};
    *refusal = subject_sets_full_refresh(subject, false)
                   ? "Its config has full_refresh=false, so dbt refuses a full refresh."
               : subject->carries_forward ? "A full refresh would build each batch without those before it."
                                          : NULL;
    if (window_equal(at->examination->rebuild.window, ALL_TIME)) {
        *whole = *at->examination;
    } else if (!*refusal && !kept && !examination_run(whole, second, err)) {
        *refusal =
            arena_printf(at->arena, "What a full refresh would destroy is not known: %s.", error_text(at->arena, err));
        return error_is_refusal(err);
    }
    kept = kept ? kept : case_rows_to_keep(at, whole->lapses);
    for (size_t i = 0; i < whole->lapses.count; i++) {
        repeated += whole->lapses.items[i].kind == LAPSE_REPEATED ? whole->lapses.items[i].rows : 0;
    }
    if (kept) {
        *refusal = arena_printf(at->arena, "A full refresh would destroy %s%s that its parents no longer hold%s.",
                                at->kept_rows && subject->time ? "at least " : "", text_count(at->arena, kept, "row"),
                                at->kept_rows ? "" : ", outside the days that were verified");
    } else if (whole->unmerged_rows) {
        *refusal =
            arena_printf(at->arena, "A full refresh would overwrite the first values that its merge keeps in %s.",
                         text_count(at->arena, whole->unmerged_rows, "row"));
    } else if (repeated) {
        *refusal = arena_printf(at->arena, "A full refresh would add %s whose unique_key it has already.",
                                text_count(at->arena, repeated, "row"));
    }
    return true;
}

void full_refresh_take(Case *at, const Examination *whole)
{
    int64_t older = 0;
    for (size_t i = 0; i < whole->lapses.count; i++) {
        const Lapse *lapse = &whole->lapses.items[i];
        windows_add(at->arena, &at->out->changes, lapse->window);
        older += lapse->extra && lapse->window.end <= at->examination->rebuild.window.start ? lapse->rows : 0;
    }
    const char *also = older ? arena_printf(at->arena, " It also replaces %s from before the days that were verified.",
                                            text_count(at->arena, older, "outdated row"))
                             : "";
    case_take(at, TREATMENT_FULL_REFRESH, whole->rebuild.rows,
              arena_printf(at->arena, " %s%s%s", at->obstacle, also, case_consented_loss(at, whole->lapses, ALL_TIME)));
    at->out->overwritten.items[0] = case_rows_overwritten(at, whole->lapses, TREATMENT_FULL_REFRESH, ALL_TIME);
    if (!strings_equal(columns_names(at->arena, whole->rebuild.columns),
                       columns_names(at->arena, at->subject->columns))) {
        at->out->columns = whole->rebuild.columns;
    }
    if (at->subject->config.microbatch) {
        windows_add(at->arena, &at->out->batches, whole->rebuild.batches);
    }
}
