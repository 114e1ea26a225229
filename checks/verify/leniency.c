#include "checks/verify/leniency.h"

#include "adapters/hash.h"
#include "checks/compare/tolerance.h"
#include "model/run_stamps.h"
#include "replay/strategy/foresee.h"

static bool most_rows_differ(const Examination *examination)
{
    int64_t held = 0;
    for (size_t i = 0; i < examination->survey.days.count; i++) {
        held += examination->survey.days.items[i].legacy;
    }
    return 2 * examination_extra_rows(examination) > held;
}

static const char *column_digests(const Examination *examination, const char *rows, int build)
{
    Sql sql = examination->rebuild.subject->production->sql;
    static const Column SUM = {.name = "digest", .type = "decimal(38,0)", .kind = KIND_DECIMAL};
    ComparePlan plan = examination->plan;
    plan.microbatch =
        subject_within(examination->rebuild.subject, rows, plan.microbatch_columns, examination->rebuild.window);
    Text query = {.arena = sql.arena};
    text_addf(&query, "select %d as bp_build, count(*)", build);
    for (size_t i = 0; i < plan.shared.count; i++) {
        Expression value = compare_value(sql, &plan.shared.items[i], SIDE_MICROBATCH);
        const char *sum = arena_printf(sql.arena, "sum(%s)", sql_row_checksum(sql, (Expressions){&value, 1, 0}));
        text_addf(&query, ", %s", sql_to_text(sql, sum, &SUM));
    }
    text_addf(&query, " %s", compare_from(sql, &plan, SIDE_MICROBATCH, NULL));
    return text_string(&query);
}

/* Which of the `suspects` differ in two builds from the same rows, `lead` apart, in one statement. */
static bool find_unsteady(Examination *examination, Strings suspects, int64_t lead, Error *err)
{
    const Subject *subject = examination->rebuild.subject;
    Arena *arena = subject->production->arena;
    Plan later = plan_with(arena, *examination->rebuild.parents, (Edit){EDIT_CLOCK_LEAD, .number = lead});
    Rebuild again = {subject, &later, examination->rebuild.window, .from_begin = examination->rebuild.from_begin};
    Rows builds;
    if (!rebuild_make(&again, err) ||
        !db_query_read_only(subject->production->request->db, arena,
                            arena_printf(arena, "%s\nunion all %s",
                                         column_digests(examination, examination->rebuild.rows, 1),
                                         column_digests(examination, again.rows, 2)),
                            &builds, err)) {
        return false;
    }
    for (size_t i = 0; rows_integer(&builds, 0, 1) == rows_integer(&builds, 1, 1) && i < examination->plan.shared.count;
         i++) {
        const Column *column = &examination->plan.shared.items[i].legacy;
        if (strings_contain(suspects, column->name) && !strings_contain(examination->unsteady, column->name) &&
            !text_equal(rows_text(&builds, 0, i + 2), rows_text(&builds, 1, i + 2))) {
            LIST_PUSH(arena, &examination->unsteady, column->name);
        }
    }
    return true;
}

/* A microsecond shows what follows the run itself, and a day what ages. */
static bool leave_out_unsteady(Examination *examination, Db *second, Error *err)
{
    const Subject *subject = examination->rebuild.subject;
    Arena *arena = subject->production->arena;
    Strings exact = {0};
    Strings ageing = {0};
    for (size_t i = 0; i < examination->plan.shared.count; i++) {
        const Column *column = &examination->plan.shared.items[i].legacy;
        if (text_equal(column->name, examination->plan.legacy_time.name)) {
            continue;
        }
        if (column->kind != KIND_FLOAT) {
            LIST_PUSH(arena, &exact, column->name);
        }
        if (model_column_ages(subject->vertex->home->reader, subject->vertex->node, column->name)) {
            LIST_PUSH(arena, &ageing, column->name);
        }
    }
    return find_unsteady(examination, exact, 1, err) &&
           (!ageing.count || find_unsteady(examination, ageing, DAY, err)) &&
           (!examination->unsteady.count || examination_compare(examination, second, err));
}

static bool round_floats(Examination *examination, Error *err)
{
    Examination rounded = *examination;
    for (size_t i = 0; i < examination->plan.shared.count; i++) {
        const SharedColumn *column = &examination->plan.shared.items[i];
        if (column->common.kind == KIND_FLOAT && !tolerance_applies(column)) {
            LIST_PUSH(examination->rebuild.subject->production->arena, &rounded.rounded, column->legacy.name);
        }
    }
    return !rounded.rounded.count || examination->plan.options.exact || !examination_extra_rows(examination) ||
           examination_take_if_fewer(examination, &rounded, err);
}

/* The config has these keep their first values, of which a rebuild knows nothing. */
static bool leave_out_unmerged(Examination *examination, Error *err)
{
    const Subject *subject = examination->rebuild.subject;
    bool merges = strategy_method(subject->production->request->warehouse, &subject->config) == METHOD_MERGE &&
                  subject->config.unique_key.count;
    int64_t differing = examination_extra_rows(examination);
    Examination lenient = *examination;
    for (size_t i = 0; merges && differing && i < examination->plan.shared.count; i++) {
        const Column *column = &examination->plan.shared.items[i].legacy;
        if (!foresee_updates(&subject->config, column) && !strings_contain_folded(subject->key, column->name) &&
            !text_equal(column->name, examination->plan.legacy_time.name)) {
            LIST_PUSH(subject->production->arena, &lenient.unmerged, column->name);
        }
    }
    bool ok = !lenient.unmerged.count || examination_take_if_fewer(examination, &lenient, err);
    examination->unmerged_rows = differing - examination_extra_rows(examination);
    return ok;
}

bool leniency_apply(Examination *examination, Db *second, Error *err)
{
    return (!most_rows_differ(examination) || leave_out_unsteady(examination, second, err)) &&
           round_floats(examination, err) && leave_out_unmerged(examination, err);
}
