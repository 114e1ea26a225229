{# The macros of dbt that are the same on every warehouse. #}

{% macro should_full_refresh() -%}
    {%- set configured = config.get('full_refresh') -%}
    {{ return(flags.FULL_REFRESH if configured is none else configured) }}
{%- endmacro %}

{% macro is_incremental() -%}
    {{ return(execute and config.get('materialized') == 'incremental' and not should_full_refresh()
              and dbt.load_relation(this) is not none) }}
{%- endmacro %}

{% macro load_relation(relation) -%}
    {{ return(adapter.get_relation(relation.database, relation.schema, relation.identifier)) }}
{%- endmacro %}
{% macro load_cached_relation(relation) -%} {{ return(dbt.load_relation(relation)) }} {%- endmacro %}

{% macro get_or_create_relation(database, schema, identifier, type) -%}
    {%- set found = adapter.get_relation(database, schema, identifier) -%}
    {{ return((found is not none, found or api.Relation.create(database, schema, identifier, type))) }}
{%- endmacro %}

{% macro set_sql_header(config) -%} {{ config.set('sql_header', caller()) }} {%- endmacro %}

{% macro make_hook_config(sql, inside_transaction) -%} {{ tojson(dict(sql=sql, transaction=inside_transaction)) }} {%- endmacro %}
{% macro before_begin(sql) -%} {{ dbt.make_hook_config(sql, false) }} {%- endmacro %}
{% macro in_transaction(sql) -%} {{ dbt.make_hook_config(sql, true) }} {%- endmacro %}
{% macro after_commit(sql) -%} {{ dbt.make_hook_config(sql, false) }} {%- endmacro %}

{% macro py_current_timestring() -%} {{ run_started_at.strftime('%Y%m%d%H%M%S%f') }} {%- endmacro %}

{% macro convert_datetime(date_str, date_fmt) -%}
    {{ return(modules.datetime.datetime.strptime(date_str | string, date_fmt)) }}
{%- endmacro %}

{% macro dates_in_range(start_date_str, end_date_str=none, in_fmt='%Y%m%d', out_fmt='%Y%m%d') -%}
    {%- set first = dbt.convert_datetime(start_date_str, in_fmt) -%}
    {%- set last = first if end_date_str is none else dbt.convert_datetime(end_date_str, in_fmt) -%}
    {%- if last < first %}{{ exceptions.raise_compiler_error('dates_in_range: %s is after %s' % (first, last)) }}{% endif -%}
    {%- set dates = [] -%}
    {%- for offset in range((last - first).days + 1) -%}
        {%- set day = first + modules.datetime.timedelta(offset) -%}
        {%- do dates.append(day.strftime(out_fmt) if out_fmt else day) -%}
    {%- endfor -%}
    {{ return(dates) }}
{%- endmacro %}

{% macro partition_range(raw_partition_date, date_fmt='%Y%m%d') -%}
    {%- set ends = (raw_partition_date ~ '').split(',') -%}
    {{ return(dbt.dates_in_range(ends[0], ends[1] if ends[1:] else none, date_fmt)) }}
{%- endmacro %}

{% macro diff_of_two_dicts(dict_a, dict_b) -%}
    {%- set known, left = {}, {} -%}
    {%- for key in dict_b %}{% do known.update({key | lower: dict_b[key] | map('lower') | list}) %}{% endfor -%}
    {%- for key in dict_a -%}
        {%- set values = [] -%}
        {%- for value in dict_a[key] if value | lower not in known.get(key | lower, []) %}{% do values.append(value) %}{% endfor -%}
        {%- if values or key | lower not in known %}{% do left.update({key: values}) %}{% endif -%}
    {%- endfor -%}
    {{ return(left) }}
{%- endmacro %}

{# Methods of `adapter`. What they write goes the way of any run_query, so a replay's safety rules decide on it. #}

{% macro adapter__get_missing_columns(from_relation, to_relation) -%}
    {%- set present = adapter.get_columns_in_relation(to_relation) | map(attribute='name') | list -%}
    {{ return(adapter.get_columns_in_relation(from_relation) | rejectattr('name', 'in', present) | list) }}
{%- endmacro %}

{% macro adapter__get_columns_in_table(schema, identifier) -%}
    {{ return(adapter.get_columns_in_relation(api.Relation.create(target.database, schema, identifier))) }}
{%- endmacro %}

{% macro adapter__already_exists(schema, name) -%}
    {{ return(adapter.get_relation(target.database, schema, name) is not none) }}
{%- endmacro %}

{% macro adapter__quote_as_configured(identifier, quote_key) -%}
    {{ adapter.quote(identifier) if this.quote_policy[quote_key] else identifier }}
{%- endmacro %}

{% macro adapter__list_schemas(database) -%}
    {%- set catalog = adapter.quote_as_configured(database, 'database') ~ '.' if database and adapter.type() != 'duckdb' else '' -%}
    {%- set query = 'select name from pragma_database_list' if adapter.type() == 'sqlite'
                    else 'select distinct schema_name from %sINFORMATION_SCHEMA.SCHEMATA' % catalog -%}
    {{ return(run_query(query).columns[0] | list if execute else []) }}
{%- endmacro %}

{% macro adapter__check_schema_exists(database, schema) -%}
    {{ return(schema | lower in adapter.list_schemas(database) | map('lower')) }}
{%- endmacro %}

{% macro adapter__create_schema(relation) -%}
    {% do run_query('create schema if not exists ' ~ relation.without_identifier().render()) %}
{%- endmacro %}
{% macro adapter__drop_schema(relation) -%}
    {% do run_query('drop schema if exists %s cascade' % relation.without_identifier().render()) %}
{%- endmacro %}
{% macro adapter__drop_relation(relation) -%}
    {% do run_query('drop %s if exists %s' % (relation.type or 'table', relation.render())) %}
{%- endmacro %}
{% macro adapter__truncate_relation(relation) -%}
    {% do run_query(('delete from ' if adapter.type() == 'sqlite' else 'truncate table ') ~ relation.render()) %}
{%- endmacro %}
{% macro adapter__rename_relation(from_relation, to_relation) -%}
    {% do run_query('alter table %s rename to %s' % (from_relation.render(), to_relation.include(false, false).render())) %}
{%- endmacro %}

{% macro drop_relation(relation) -%} {{ adapter.drop_relation(relation) }} {%- endmacro %}
{% macro drop_relation_if_exists(relation) -%} {{ adapter.drop_relation(relation) if relation is not none }} {%- endmacro %}
{% macro truncate_relation(relation) -%} {{ adapter.truncate_relation(relation) }} {%- endmacro %}
{% macro create_schema(relation) -%} {{ adapter.create_schema(relation) }} {%- endmacro %}
