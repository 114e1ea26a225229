#include "checks/diagnose/entity_key.h"

#include <string.h>

enum {
    MOST_SINGLES = 8,
    LONGEST_PREFIX = 6
};

/* A source may have been sent some rows twice, with other values. */
#define LEAST_SHARE_DISTINCT 0.9

typedef LIST(ColumnIndexes) Candidates;

bool is_named_as_key(const char *column)
{
    const char *last_word = strrchr(column, '_');
    last_word = last_word ? last_word + 1 : column;
    return text_equal_folded(last_word, "id") || text_equal_folded(last_word, "key") ||
           text_equal_folded(last_word, "uuid");
}

/* Keys come first in most tables: each column that is named as one, and then the first column, the first two and so on.
 */
static Candidates candidates_of(Arena *arena, Expressions values, ColumnIndexes eligible)
{
    Candidates candidates = {0};
    for (size_t i = 0; i < eligible.count && candidates.count < MOST_SINGLES; i++) {
        if (is_named_as_key(values.items[eligible.items[i]].column.name)) {
            LIST_PUSH(arena, &candidates, (ColumnIndexes){&eligible.items[i], 1, 0});
        }
    }
    for (size_t length = 1; length <= eligible.count && length <= LONGEST_PREFIX; length++) {
        if (length > 1 || !is_named_as_key(values.items[eligible.items[0]].column.name)) {
            LIST_PUSH(arena, &candidates, (ColumnIndexes){eligible.items, length, 0});
        }
    }
    return candidates;
}

typedef struct {
    double distinct;     /* among today's rows */
    int64_t recurrences; /* of those values, among the rows that have gone */
} Spread;

static Spread spread_of(Lab *lab, const char *rows, Expressions values, ColumnIndexes columns)
{
    Strings key = {0};
    for (size_t i = 0; i < columns.count; i++) {
        LIST_PUSH(lab->arena, &key, values.items[columns.items[i]].sql);
    }
    Rows counts = lab_query(lab, lab_text(lab,
                                          "select count(*), sum(bp_all - bp_n) from (select sum(bp_live) as bp_n, "
                                          "count(*) as bp_all from %s as t group by %s) as t where bp_n > 0",
                                          rows, strings_join(lab->arena, key, ", ")));
    return counts.count ? (Spread){rows_real(&counts, 0, 0), rows_integer(&counts, 0, 1)} : (Spread){0};
}

ColumnIndexes entity_key(Lab *lab, const char *rows, Expressions values, ColumnIndexes skipped, bool *has_any_key)
{
    ColumnIndexes eligible = {0};
    for (size_t i = 0; i < values.count; i++) {
        if (values.items[i].column.kind != KIND_FLOAT && !column_indexes_contain(skipped, i)) {
            LIST_PUSH(lab->arena, &eligible, i);
        }
    }
    Candidates candidates = candidates_of(lab->arena, values, eligible);
    double distinct = eligible.count ? spread_of(lab, rows, values, eligible).distinct : 0;
    *has_any_key = false;
    for (size_t i = 0; i < candidates.count && !(*has_any_key && candidates.items[i].count > 1); i++) {
        Spread spread = spread_of(lab, rows, values, candidates.items[i]);
        /* After a first key, a column that is nearly unique would match by chance. */
        if (spread.distinct >= (*has_any_key ? 1 : LEAST_SHARE_DISTINCT) * distinct) {
            *has_any_key = true;
            if (spread.recurrences) {
                return candidates.items[i];
            }
        }
    }
    return (ColumnIndexes){0};
}
