#include "reports/cost.h"

static const char *rows_and_bytes(Arena *arena, int64_t rows, int64_t bytes)
{
    if (rows < 0 || bytes < 0) {
        return rows >= 0 ? text_count(arena, rows, "row") : bytes >= 0 ? text_bytes(arena, bytes) : NULL;
    }
    return arena_printf(arena, "%s (%s)", text_count(arena, rows, "row"), text_bytes(arena, bytes));
}

static const char *limits(Arena *arena, const Price *price)
{
    Strings each = {0};
    if (price->max_statements) {
        LIST_PUSH(arena, &each, text_count(arena, price->max_statements, "statement"));
    }
    if (price->max_bytes) {
        LIST_PUSH(arena, &each, text_bytes(arena, price->max_bytes));
    }
    return each.count ? arena_printf(arena, " In all it is limited to %s.", strings_join(arena, each, " and ")) : "";
}

const char *phrase_price(Arena *arena, const Price *price)
{
    const char *read = rows_and_bytes(arena, price->rows_read, price->bytes_read);
    Text text = {.arena = arena};
    text_addf(&text, "%s about %s",
              price->of_drills ? "If each limit is where the configs suggest, the drills take" : "A pass takes",
              text_count(arena, price->statements, "statement"));
    text_addf(&text, "%s.",
              price->schedules > 1 ? arena_printf(arena, ", over %s", text_count(arena, price->schedules, "schedule"))
                                   : "");
    if (!read) {
        text_add(&text, " The database gave no estimate of what they read.");
    } else if (text_equal(price->basis, "table_sizes")) {
        text_addf(&text, " By the sizes of the inputs, they read at most %s of those, and the scratch tables besides.",
                  read);
    } else {
        text_addf(&text, " By the database's estimate they read %s of the inputs, and the scratch tables besides.",
                  read);
    }
    if (price->diagnosis_ceiling) {
        text_addf(&text, " Where rows differ, finding a model's causes takes at most %s more.",
                  text_number(arena, price->diagnosis_ceiling));
    }
    text_add(&text, limits(arena, price));
    return text_string(&text);
}

static void add_run(Arena *arena, EvidenceTable *table, const char *title, const RunCost *run)
{
    const char *read = rows_and_bytes(arena, run->rows_read, run->bytes_read);
    const char *cells[] = {
        run->batches ? arena_printf(arena, "%s, %s", title, text_count(arena, run->batches, "batch")) : title,
        text_number(arena, run->statements),
        read ? arena_printf(arena, "%s%s", run->read_is_estimate ? "~" : "", read) : "unknown",
        arena_printf(arena, "%s%s", run->written_is_estimate ? "~" : "", text_count(arena, run->rows_written, "row")),
    };
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        LIST_PUSH(arena, &table->cells, datum_text(cells[i]));
    }
}

EvidenceTable table_of_cost(Arena *arena, const MigrationCost *cost)
{
    EvidenceTable table = {.key = "cost", .columns = strings_split(arena, "work statements reads writes", ' ')};
    add_run(arena, &table, "legacy run", &cost->legacy);
    add_run(arena, &table, "microbatch run", &cost->microbatch);
    if (cost->first_build.batches) {
        add_run(arena, &table, "first build", &cost->first_build);
    }
    return table;
}

const char *phrase_cost(Arena *arena, const MigrationCost *cost)
{
    return arena_printf(arena,
                        "Cost in production, by the run of %s (~ marks an estimate%s):", instant_date(arena, cost->run),
                        text_equal(cost->basis, "table_sizes") ? ", in which each table is read whole" : "");
}
