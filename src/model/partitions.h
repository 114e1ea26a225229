/* Partitions that are a list of columns. A batch replaces each that it has a row for, so two batches must share none.
 */
#ifndef MODEL_PARTITIONS_H
#define MODEL_PARTITIONS_H

#include "model/study.h"

/* As the config lists them; none where batches do not go by such partitions. */
Strings study_partition_columns(const Study *study);
/* Whether the SQL shows that rows which agree in these lie in one batch. */
bool partitions_tell_batch(const Study *study, Strings items);
/* Whether the SQL shows the opposite: each is a longer period of the event time, or is not named like a time at all. */
bool partitions_span_batches(const Study *study, Strings items);
/* The last of the result's columns that has one value for each batch; or NULL. *by_name says that only its name tells
 * it from a finer time. */
const char *study_period_column(const Study *study, bool *by_name);
/* The study's batch size, or a month where only that holds whole partitions. */
Period study_size_for_partitions(const Study *study);

#endif
