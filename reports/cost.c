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
              price->of_drills ? "If each model survives as much as its config suggests, the drills take"
                               : "A pass takes",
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

static const char *reads_of(Arena *arena, const RunCost *run)
{
    const char *read = rows_and_bytes(arena, run->rows_read, run->bytes_read);
    return read ? arena_printf(arena, "%s%s", run->read_is_estimate ? "~" : "", read) : "unknown";
}

static void add_run(Arena *arena, EvidenceTable *table, const char *title, const RunCost *run)
{
    const char *cells[] = {
        run->batches ? arena_printf(arena, "%s, %s", title, text_count(arena, run->batches, "batch")) : title,
        text_number(arena, run->statements),
        reads_of(arena, run),
        arena_printf(arena, "%s%s", run->written_is_estimate ? "~" : "", text_count(arena, run->rows_written, "row")),
    };
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        LIST_PUSH(arena, &table->cells, datum_text(cells[i]));
    }
}

EvidenceTable table_of_cost(Arena *arena, const MigrationCost *cost)
{
    EvidenceTable table = {.key = "cost", .columns = strings_split(arena, "work statements reads writes", ' ')};
    add_run(arena, &table, "old run", &cost->legacy);
    add_run(arena, &table, "new run", &cost->microbatch);
    if (cost->first_build.batches) {
        add_run(arena, &table, "first build", &cost->first_build);
    }
    return table;
}

const char *phrase_cost(Arena *arena, const MigrationCost *cost)
{
    return arena_printf(
        arena, "Cost in production, based on the run of %s (~ marks an estimate%s):", instant_date(arena, cost->run),
        text_equal(cost->basis, "table_sizes") ? ", in which each table is read whole" : "");
}

/* NULL where it has none, or where the replay was of files that the migration does not keep. */
static const MigrationCost *cost_of(const ModelReport *model)
{
    return model->replay && !(model->migration && model->migration->rejected) ? model->replay->cost : NULL;
}

EvidenceTable table_of_all_costs(Arena *arena, const Report *report)
{
    EvidenceTable table = {
        .columns = strings_split(arena, "model,old statements,new statements,old reads,new reads,first build", ',')};
    for (size_t i = 0; i < report->models.count; i++) {
        const MigrationCost *cost = cost_of(&report->models.items[i]);
        if (!cost) {
            continue;
        }
        const Datum cells[] = {
            datum_text(report->models.items[i].name),
            datum_integer(cost->legacy.statements),
            datum_integer(cost->microbatch.statements),
            datum_text(reads_of(arena, &cost->legacy)),
            datum_text(reads_of(arena, &cost->microbatch)),
            datum_text(cost->first_build.batches ? text_count(arena, cost->first_build.batches, "batch") : "")};
        for (size_t k = 0; k < COUNT_OF(cells); k++) {
            LIST_PUSH(arena, &table.cells, cells[k]);
        }
    }
    return table;
}

const char *phrase_all_costs(Arena *arena, const Report *report)
{
    int64_t old = 0;
    int64_t fresh = 0;
    for (size_t i = 0; i < report->models.count; i++) {
        const MigrationCost *cost = cost_of(&report->models.items[i]);
        old += cost ? cost->legacy.statements : 0;
        fresh += cost ? cost->microbatch.statements : 0;
    }
    return arena_printf(
        arena, "An ordinary run of these models takes %s after the change, and %s before. ~ marks an estimate.",
        text_count(arena, fresh, "statement"), text_number(arena, old));
}
