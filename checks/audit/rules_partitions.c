/* Where a batch replaces whole partitions, they must be those of its period. */
#include "checks/audit/rules.h"

#include "base/json.h"
#include "model/partitions.h"

/* dbt parses anew for --full-refresh, and a config() can read that flag. */
static void flag_partition_of_full_refresh(Check *check)
{
    const Study *study = check->study;
    const Node *refreshed = study_config_of_full_refresh(study);
    const char *granularity = json_text(json_object_get(refreshed->config, "partition_by"), "granularity");
    const char *size = config_text(refreshed, "batch_size");
    if (study->config.microbatch && !text_equal(granularity, size)) {
        check_flag(check, study_place_of(study, "batch_size"), NULL, "Use one batch_size for every run.",
                   "Under --full-refresh batch_size is '%s' and the granularity of partition_by is '%s'. Microbatch on "
                   "%s does not compile where they differ.",
                   size ? size : "", granularity ? granularity : "", study->request->warehouse->title);
    }
}

static void check_partition_field(Check *check)
{
    const Study *study = check->study;
    const char *field = study_partition(study, "field");
    const char *granularity = study_partition(study, "granularity");
    const char *size = period_name(study->batch_size);
    if (!check->assessment->proposal.partition_by) {
        flag_partition_of_full_refresh(check);
        return;
    }
    Place place = study_place_of(study, "partition_by");
    const char *fix = arena_printf(check->arena, "Set partition_by=%s.", check->assessment->proposal.partition_by);
    if (!field || !text_equal(granularity, size)) {
        Finding *finding =
            check_flag(check, place, NULL, fix,
                       "Microbatch on %s does not compile without a partition_by whose granularity is written as "
                       "'%s', like batch_size.",
                       study->request->warehouse->title, size);
        /* Spelling out the default changes nothing in the table. */
        bool only_unwritten = field && !granularity && study->batch_size == PERIOD_DAY && !study->config.microbatch;
        finding->severity = only_unwritten ? SEVERITY_INFO : finding->severity;
    } else {
        check_flag(check, place, NULL, fix,
                   "Each batch replaces whole partitions of %s, but selects by %s. Where the two differ, it deletes "
                   "another batch's rows.",
                   field, study->event_time)
            ->severity = SEVERITY_WARNING;
    }
}

/* How to come by a column with one value for each batch, and partition by it. */
static const char *column_mend(const Check *check)
{
    const Study *study = check->study;
    const PartitionRules *rules = &study->request->warehouse->partitions;
    const char *last = rules->come_last ? " as the last column" : "";
    bool by_name = false;
    const char *column = study_period_column(study, &by_name);
    if (column) {
        return rules->come_last
                   ? arena_printf(check->arena, "Select %s%s, and put it last in %s.", column, last, rules->key)
                   : arena_printf(check->arena, "Put %s in %s.", column, rules->key);
    }
    const char *value =
        study->batch_size == PERIOD_DAY
            ? arena_printf(check->arena, "cast(%s as date)", study->event_time)
            : arena_printf(check->arena, "date_trunc('%s', %s)", period_name(study->batch_size), study->event_time);
    return arena_printf(check->arena, "Select %s%s, and put that in %s.", value, last, rules->key);
}

static void flag_shared_partitions(Check *check, Place place, Strings items)
{
    const Study *study = check->study;
    const char *names = strings_join(check->arena, items, ", ");
    const char *size = period_name(study->batch_size);
    if (partitions_span_batches(study, items)) {
        check_flag(check, place, NULL, column_mend(check),
                   "A batch on %s replaces whole partitions of %s, and one of those holds more than a %s of %s. Each "
                   "batch deletes the rows of the batches before it.",
                   study->request->warehouse->title, names, size, study->event_time);
        return;
    }
    const char *fix = arena_printf(check->arena,
                                   "Make a partition column the event_time. Or, if each partition does lie in one UTC "
                                   "%s of %s, add partition to meta.batchproof.disable_rules.",
                                   size, study->event_time);
    check_flag(check, place, NULL, fix,
               "A batch on %s replaces whole partitions of %s, but selects by %s. Nothing shows that the two agree. "
               "Where they differ, it deletes another batch's rows.",
               study->request->warehouse->title, names, study->event_time)
        ->severity = SEVERITY_WARNING;
}

static void check_partition_columns(Check *check)
{
    const Study *study = check->study;
    const Warehouse *warehouse = study->request->warehouse;
    const char *key = warehouse->partitions.key;
    const char *proposed = check->assessment->proposal.partition_by;
    Strings items = study_partition_columns(study);
    Place place = study_place_of(study, items.count ? key : "materialized");
    Error refusal;
    if (!items.count) {
        check_flag(check, place, NULL,
                   proposed ? arena_printf(check->arena, "Set %s=%s.", key, proposed) : column_mend(check),
                   "Microbatch on %s replaces whole partitions, and fails without a %s that has one for each %s.",
                   warehouse->title, key, period_name(study->batch_size));
    } else if (warehouse->check &&
               !warehouse->check(&study->config, warehouse_strategy(warehouse, &study->config, "microbatch"),
                                 &refusal)) {
        check_flag(check, place, NULL, arena_strdup(check->arena, refusal.hint), "It cannot be built: %s.",
                   refusal.message);
    } else if (!partitions_tell_batch(study, items)) {
        flag_shared_partitions(check, place, items);
    } else if (warehouse->partitions.come_last && study->columns_known &&
               !partitions_come_last(study->columns, items)) {
        check_flag(check, place, NULL,
                   arena_printf(check->arena, "Select %s last.", strings_join(check->arena, items, ", ")),
                   "%s creates the table only where the query ends with the columns of %s, in their order.",
                   warehouse->title, key);
    }
}

void rule_partition(Check *check)
{
    if (study_batch_write(check->study) == BATCH_REPLACES_PARTITIONS && check->study->event_time) {
        (check->study->request->warehouse->partitions.key ? check_partition_columns : check_partition_field)(check);
    }
}
