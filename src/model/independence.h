/* Proves that a microbatch model's batches are independent: over several batches at once, its query gives just the rows
 * that it gives over each in turn. SQL that the proof does not understand is not independent.
 *
 * Each row of a cut input belongs to one batch. A SELECT keeps that so where it carries the time that tells the batch,
 * and everything that brings rows together (a join, group, window or DISTINCT) is keyed by that time. */
#ifndef MODEL_INDEPENDENCE_H
#define MODEL_INDEPENDENCE_H

#include "model/batch_time.h"

/* Where rows tie, these depend on the order in which the engine meets them, and that on how many it reads. */
#define PICKING_CALLS                                                                                                 \
    "row_number ntile lag lead first_value last_value nth_value first last any_value arbitrary mode arg_min arg_max " \
    "argmin argmax min_by max_by"
#define LISTING_CALLS                                                                                           \
    "string_agg listagg group_concat array_agg array_concat_agg arrayagg list collect_list collect_set xmlagg " \
    "object_agg json_agg jsonb_agg json_object_agg jsonb_object_agg json_group_array json_group_object"
/* The last digits of these depend on the order of floats. */
#define SUMMING_CALLS \
    "sum total avg mean stddev stddev_pop stddev_samp variance var_pop var_samp corr covar_pop covar_samp"

/* An input that dbt cuts to the batch. */
typedef struct {
    const char *table;      /* as the query names it, in the request's schema */
    const char *event_time; /* as SQL */
    bool in_utc;            /* it is a date or a timestamp, which the session casts and truncates in UTC */
} CutInput;
typedef LIST(CutInput) CutInputs;

typedef struct {
    Sql sql;
    const char *query; /* all else that it reads must be the same in each batch */
    const char *schema;
    CutInputs inputs;
    Period batch_size;
} IndependenceRequest;

typedef struct {
    NamePart name;
    BatchTime time;
} BatchColumn;

typedef struct {
    bool independent;
    LIST(BatchColumn) columns; /* of the result, which hold only times of the batch, or NULL; independent or not */
} Independence;

Independence independence_prove(const IndependenceRequest *request);
/* Of a column as a config names it. */
BatchTime independence_time(Sql sql, const Independence *independence, const char *column);

#endif
