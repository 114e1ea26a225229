#include "checks/diagnose/pairing.h"

#include "checks/diagnose/entity_key.h"

enum {
    MOST_NAMES_TRIED = 3
};

ColumnIndexes pairing_indexes(Arena *arena, const ComparePlan *plan, Strings names)
{
    ColumnIndexes indexes = {0};
    for (size_t i = 0; i < plan->shared.count; i++) {
        Columns one = {&plan->shared.items[i].legacy, 1, 0};
        for (size_t j = 0; j < names.count; j++) {
            if (columns_find(one, names.items[j])) {
                LIST_PUSH(arena, &indexes, i);
                break;
            }
        }
    }
    return indexes.count == names.count ? indexes : (ColumnIndexes){0};
}

/* In the full refresh, among the rows that have all of the key. */
typedef struct {
    Strings key; /* empty where it could not be counted */
    int64_t distinct;
    int64_t repeats;
} KeyCount;

static KeyCount count_key(Diagnosis *diagnosis, Strings names)
{
    Lab *lab = diagnosis->lab;
    const ComparePlan *plan = diagnosis->search->plan;
    ColumnIndexes key = pairing_indexes(lab->arena, plan, names);
    Strings values = {0};
    for (size_t i = 0; i < key.count; i++) {
        LIST_PUSH(lab->arena, &values, compare_value(lab->sql, &plan->shared.items[key.items[i]], SIDE_LEGACY).sql);
    }
    const char *query = lab_text(
        lab, "select count(*), sum(bp_n) from (select count(*) as bp_n from %s where %s is not null group by %s) as t",
        lab->full_refresh.sql, strings_join(lab->arena, values, " is not null and "),
        strings_join(lab->arena, values, ", "));
    Rows counts = key.count ? lab_query(lab, query) : (Rows){0};
    return counts.count ? (KeyCount){names, rows_integer(&counts, 0, 0),
                                     rows_integer(&counts, 0, 1) - rows_integer(&counts, 0, 0)}
                        : (KeyCount){0};
}

static KeyCount best_unique_key(Diagnosis *diagnosis)
{
    const Strings keys[] = {diagnosis->lab->microbatch.config.unique_key, diagnosis->lab->legacy.config.unique_key};
    KeyCount best = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        KeyCount count = strings_equal(keys[i], best.key) ? best : count_key(diagnosis, keys[i]);
        bool is_better = !best.key.count || count.repeats < best.repeats ||
                         (count.repeats == best.repeats && count.key.count < best.key.count);
        best = count.key.count && count.repeats <= count.distinct && is_better ? count : best;
    }
    return best;
}

static KeyCount key_by_name(Diagnosis *diagnosis)
{
    const Comparison *comparison = diagnosis->model->comparison;
    Strings columns = comparison->sample_columns;
    bool differ = comparison->only_in_legacy || comparison->only_in_microbatch;
    for (size_t i = 0, tried = 0; differ && i < columns.count && tried < MOST_NAMES_TRIED; i++) {
        tried += is_named_as_key(columns.items[i]);
        KeyCount count = is_named_as_key(columns.items[i]) ? count_key(diagnosis, (Strings){&columns.items[i], 1, 0})
                                                           : (KeyCount){0};
        if (count.key.count && count.distinct == comparison->full_refresh_rows) {
            return count;
        }
    }
    return (KeyCount){0};
}

Strings pairing_choose_key(Diagnosis *diagnosis)
{
    Arena *arena = diagnosis->lab->arena;
    KeyCount chosen = count_key(diagnosis, diagnosis->search->key);
    chosen = chosen.key.count ? chosen : best_unique_key(diagnosis);
    chosen = chosen.key.count ? chosen : key_by_name(diagnosis);
    diagnosis->reference_repeats_key = chosen.repeats > 0;
    if (chosen.repeats) {
        strings_addf(arena, &diagnosis->model->notes,
                     "The full refresh repeats the key (%s) in %s, so the full refresh may be wrong too.",
                     strings_join(arena, chosen.key, ", "), text_count(arena, chosen.repeats, "row"));
    }
    return chosen.key;
}
