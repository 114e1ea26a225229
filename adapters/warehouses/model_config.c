#include "adapters/warehouses/model_config.h"

#include "sql/token.h"

#include <stdlib.h>

const json_t *model_setting(const ModelConfig *config, const char *key)
{
    const json_t *value = json_object_get(config->all, key);
    return json_is_null(value) ? NULL : value;
}

const char *model_setting_text(const ModelConfig *config, const char *key)
{
    const char *text = json_string_value(model_setting(config, key));
    return text && *text ? text : NULL;
}

bool model_setting_is_true(const ModelConfig *config, const char *key)
{
    return json_is_true(model_setting(config, key)) || text_equal_folded(model_setting_text(config, key), "true");
}

Strings setting_list(Arena *arena, const json_t *value)
{
    Strings list = {0};
    size_t count = json_is_array(value) ? json_array_size(value) : 1;
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;
        if (json_is_integer(item)) {
            strings_addf(arena, &list, "%lld", (long long)json_integer_value(item));
        } else if (json_string_length(item) > 0) {
            LIST_PUSH(arena, &list, json_string_value(item));
        }
    }
    return list;
}

PartitionTerm partition_term(Arena *arena, const char *text)
{
    static const char *const TRANSFORMS[] = {[PERIOD_HOUR] = "hour hours date_hour",
                                             [PERIOD_DAY] = "day days date",
                                             [PERIOD_MONTH] = "month months",
                                             [PERIOD_YEAR] = "year years"};
    Tokens tokens = sql_code_tokens(arena, &(Lexicon){0}, text);
    if (tokens.count == 1) {
        return (PartitionTerm){.column = token_text(arena, tokens.items[0]), .form = TERM_VALUE};
    }
    for (Period period = PERIOD_HOUR; tokens.count == 4 && period <= PERIOD_YEAR; period++) {
        if (token_in(tokens.items[0], TRANSFORMS[period]) && token_is(tokens.items[1], "(")) {
            return (PartitionTerm){token_text(arena, tokens.items[2]), TERM_PERIOD, period};
        }
    }
    return (PartitionTerm){.column = text, .form = TERM_OTHER};
}

bool partitions_come_last(Strings columns, Strings partitions)
{
    bool last = partitions.count <= columns.count;
    for (size_t i = 0; last && i < partitions.count; i++) {
        last = text_equal_folded(columns.items[columns.count - partitions.count + i], partitions.items[i]);
    }
    return last;
}

const char *partitioning_text(const ModelConfig *config, const char *key)
{
    return json_string_value(json_object_get(model_setting(config, "partition_by"), key));
}

static int64_t range_number(const json_t *partition_by, const char *key)
{
    const json_t *value = json_object_get(json_object_get(partition_by, "range"), key);
    return json_is_string(value) ? strtoll(json_string_value(value), NULL, 10) : json_integer_value(value);
}

bool partitioning_read(Arena *arena, const ModelConfig *config, Partitioning *out, Error *err)
{
    const json_t *partition_by = model_setting(config, "partition_by");
    const char *data_type = partitioning_text(config, "data_type");
    const char *granularity = partitioning_text(config, "granularity");
    *out = (Partitioning){
        .field = partitioning_text(config, "field"),
        .data_type = text_lower(arena, data_type ? data_type : "date"),
        .granularity = PERIOD_DAY,
        .start = range_number(partition_by, "start"),
        .end = range_number(partition_by, "end"),
        .interval = range_number(partition_by, "interval"),
        .copies = json_is_true(json_object_get(partition_by, "copy_partitions")),
        .listed = setting_list(arena, config->ignores_partition_list ? NULL : model_setting(config, "partitions"))};
    out->is_integer = text_equal(out->data_type, "int64");
    bool is_time = text_equal(out->data_type, "date") || text_equal(out->data_type, "datetime") ||
                   text_equal(out->data_type, "timestamp");
    if (out->field && (is_time || out->is_integer) &&
        (!granularity || period_parse(text_lower(arena, granularity), &out->granularity))) {
        return true;
    }
    error_set(err, ERROR_INPUT,
              "partition_by needs a field, a data_type of date, datetime, timestamp or int64, and "
              "perhaps a granularity of hour, day, month or year");
    return error_hint(err, "Write it as partition_by={'field': 'created_at', 'data_type': 'timestamp', "
                           "'granularity': 'day'}.");
}

const char *setting_clause(Arena *arena, const ModelConfig *config, const char *key, const char *opening,
                           const char *closing)
{
    Strings columns = setting_list(arena, model_setting(config, key));
    return columns.count ? arena_printf(arena, "%s%s%s", opening, strings_join(arena, columns, ", "), closing) : "";
}
