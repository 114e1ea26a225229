/* What the parts of a write share. As in dbt, the query's rows go to a staging table, the target's columns are
 * brought into line, and a method then moves the rows over. Where the query's columns are known and the method reads
 * its rows once, the query takes the staging table's place. */
#ifndef REPLAY_STRATEGY_WRITER_H
#define REPLAY_STRATEGY_WRITER_H

#include "replay/strategy/strategy.h"

typedef struct {
    Arena *arena; /* lasts for this write */
    Sql sql;
    ModelTable *table;
    const ModelWrite *write;
    const ModelConfig *config;
    const Strategy *strategy; /* NULL while the table is built anew */
    const char *target;       /* the table, as SQL */
    Strings predicates;       /* prepared */
    const char *source;       /* the staging table, as SQL; this and the next two are set by writer_stage */
    Columns incoming;         /* its columns */
    Columns written;          /* those of them that reach the table */
    Relations temporary;      /* dropped when the write ends */
    bool stays;               /* each row lies in the period or partition that its batch replaces */
    bool together;            /* of several batches */
    BatchWrite batch_write;   /* of the model on microbatch */
    bool inlined;             /* `source` is the query itself */
} Writer;

/* ---- strategy.c ---- */

/* The write takes the arena over. */
Writer writer_open(Arena *arena, ModelTable *table, const ModelWrite *write);
/* As strategy_write. Where `source` is set already, it holds the rows. */
MUST_CHECK bool writer_write(Writer *writer, Error *err);
/* Drops the temporary tables if all is `ok` so far, and releases the arena. */
MUST_CHECK bool writer_close(Writer *writer, bool ok, Error *err);
/* Sets `predicates`. */
MUST_CHECK bool writer_read_predicates(Writer *writer, Error *err);
/* Creates the model's table, and reads its columns. */
MUST_CHECK bool writer_create(Writer *writer, const char *query, Error *err);
/* Whether the proof, which may be NULL, shows what Writer.stays says. */
bool rows_stay_in_batch(Sql sql, const Warehouse *warehouse, const ModelConfig *config, const Independence *proof);

/* ---- layout.c ---- */

MUST_CHECK bool table_create(ModelTable *table, const ModelConfig *config, const char *query, Error *err);

/* ---- contract.c ---- */

/* Whether the model has a contract whose types and constraints this engine can try. */
bool contract_is_tried(const Warehouse *warehouse, const Dialect *engine, const ModelConfig *config);
bool writer_has_contract(const Writer *writer);
/* These three fail where dbt would, by the config, the query's columns and the table's rows. Without a contract they
 * do nothing. */
MUST_CHECK bool contract_check(const Warehouse *warehouse, const ModelConfig *config, Error *err);
MUST_CHECK bool contract_check_columns(const Writer *writer, Columns selected, Error *err);
MUST_CHECK bool contract_check_rows(const Writer *writer, Error *err);
/* Creates the table as the contract declares it, and inserts the query's rows. */
MUST_CHECK bool contract_create(Writer *writer, const char *query, Error *err);
/* The statements that give the table, which is SQL, its not_null, unique and primary_key constraints. */
Strings contract_constraints(Sql sql, const Contract *contract, const char *table);
/* What of the contract a replay does not try, as a phrase; or NULL. */
const char *contract_gap(Arena *arena, const Warehouse *warehouse, const Dialect *engine, const ModelConfig *config);

/* ---- writer.c ---- */

/* A behaviour flag of dbt_project.yml, or NULL. */
const json_t *writer_flag(const Writer *writer, const char *name);

/* SQL from the config, ready to run and safe to follow with more. */
MUST_CHECK bool writer_prepare(const Writer *writer, const char *fragment, const char **out, Error *err);
/* These run SQL of the strategy's own, so an error has no position in the model. A plan that is only listed counts 0.
 */
MUST_CHECK PRINTF_LIKE(3, 4) bool writer_execute(const Writer *writer, Error *err, const char *format, ...);
MUST_CHECK bool writer_count(const Writer *writer, const char *query, int64_t *out, Error *err);
/* Of the model's table or of the staged rows. In a plan that is only listed, both have the columns of the first build.
 */
MUST_CHECK bool writer_columns(const Writer *writer, const char *table, Columns *out, Error *err);
/* The columns of `query`, which `from` holds or is. They are read from there unless they are known by its shape. */
MUST_CHECK bool writer_describe(const Writer *writer, const char *query, const char *from, Columns *out, Error *err);
/* Creates a table that lasts for this write. *out is its name as SQL. */
MUST_CHECK bool writer_temporary(Writer *writer, const char *label, const char *query, const char **out, Error *err);
/* Runs the model's query into the staging table. */
MUST_CHECK bool writer_select(Writer *writer, Error *err);
/* Refuses to write batches together where storing `written` may move a row to another period or key. */
MUST_CHECK bool writer_check_conversions(Writer *writer, Error *err);
/* As writer_select unless that is done, and then applies on_schema_change. */
MUST_CHECK bool writer_stage(Writer *writer, Error *err);
/* As writer_stage, for a method that reads the rows once, by writer_insert or in a MERGE. `deletes` says that it first
 * deletes from the table. */
MUST_CHECK bool writer_stage_once(Writer *writer, bool deletes, Error *err);
/* Whether the table is known to hold nothing that the batch's delete would find. */
bool writer_period_is_empty(const Writer *writer);

/* Quoted names parted by commas, each after `qualifier` and a dot unless that is NULL. */
const char *writer_names(const Writer *writer, const char *qualifier, Columns columns);
/* Rows that go by `left` and `right` agree in a column, also where both are NULL. */
const char *writer_same(const Writer *writer, const char *left, const char *right, const char *column);
/* `alias` is NULL where dbt gives the table none, so that it goes by the model's name. */
MUST_CHECK bool writer_delete(const Writer *writer, const char *alias, const char *condition, Error *err);
/* Copies the staged rows that meet `condition`, which may be NULL. */
MUST_CHECK bool writer_insert(const Writer *writer, const char *condition, Error *err);
/* `sql` with `replacement` wherever `alias` stands before a column. */
const char *writer_requalify(const Writer *writer, const char *sql, const char *alias, const char *replacement);

/* ---- columns.c ---- */

/* Widens strings, applies on_schema_change, and sets `written`. */
MUST_CHECK bool columns_reconcile(Writer *writer, Error *err);
/* The same as on_schema_change says it, with dbt's default for a value that it does not know. */
bool columns_are_ignored(const ModelConfig *config);
/* Fails as columns_reconcile would for these columns, and changes nothing. */
MUST_CHECK bool columns_suit(Writer *writer, Error *err);

/* ---- replace.c: methods that delete and then insert ---- */

MUST_CHECK bool write_append(Writer *writer, Error *err);
MUST_CHECK bool write_delete_keys(Writer *writer, Error *err);
MUST_CHECK bool write_replace_on_keys(Writer *writer, Error *err);
MUST_CHECK bool write_delete_window(Writer *writer, Error *err);
MUST_CHECK bool write_trim_to_window(Writer *writer, Error *err);
MUST_CHECK bool write_replace_where(Writer *writer, Error *err);
MUST_CHECK bool write_overwrite_table(Writer *writer, Error *err);
MUST_CHECK bool write_overwrite_values(Writer *writer, Error *err);
/* The partition columns of METHOD_OVERWRITE_VALUES, as the config lists them. */
Strings writer_overwritten_by(const Writer *writer);

/* ---- merge_config.c ---- */

MUST_CHECK bool write_merge(Writer *writer, Error *err);
bool merge_matches_null_keys(const Writer *writer);
/* Whether the config makes a merge more than an update of the matching rows and an insert of the rest. */
bool merge_is_customised(const ModelConfig *config);

/* ---- partitions.c ---- */

MUST_CHECK bool write_overwrite_partitions(Writer *writer, Error *err);
/* A value that is the same for the rows of one partition, and NULL for a NULL field. */
const char *partition_of_row(const Writer *writer, const Partitioning *partitioning);
/* One value for each item of a list of partition columns, the same for the rows of one partition. The row goes by
 * `qualifier`, which may be NULL. */
Strings partition_values(const Writer *writer, Strings items, const char *qualifier);
/* Such values for the partitions that a batch replaces, whichever way the config names them; none if it does not. */
Strings partition_of_batch(const Writer *writer);
/* Whether a NULL in the key or the partition by which a batch replaces rows matches another. */
bool batch_matches_nulls(const Writer *writer);
/* Fails where the warehouse would not create the table with its partition columns where the query has them. */
MUST_CHECK bool partitions_check_order(const Writer *writer, Columns selected, Error *err);
/* The model's query with the value of _dbt_max_partition in its place. */
MUST_CHECK bool partitions_resolve_max(const Writer *writer, const char **query, Error *err);

#endif
