{% macro listed(names, separator=', ') %}{{ names | join(separator) }}{% endmacro %}
{% macro doubled(numbers) %}{{ return(numbers + numbers) }}{% endmacro %}
{% macro wrapped(name) %}{{ name }}({{ caller() }}){% endmacro %}
{% macro settings() %}{{ return({'materialized': 'incremental', 'unique_key': ['id', 'day']}) }}{% endmacro %}
{% macro caller_name() %}{{ this.identifier }} of {{ model.package_name }}{% endmacro %}
{% macro whose() %}shop's{% endmacro %}

{% macro cents(column) %}{{ return(adapter.dispatch('cents')(column)) }}{% endmacro %}
{% macro default__cents(column) %}{{ column }} * 100{% endmacro %}
{% macro postgres__cents(column) %}({{ column }} * 100)::int{% endmacro %}

{# The root project's default wins over a package's macro for the adapter, and over dbt's. #}
{% macro default__greeting() %}shop greets{% endmacro %}
{% macro default__type_float() %}double precision{% endmacro %}

{% macro source(source_name, table_name, database=true) %}
    {{ return(builtins.source(source_name, table_name).include(database=database)) }}
{% endmacro %}

{% macro generate_schema_name(custom_schema_name, node) %}
    {{ 'packaged' if node.package_name == 'kit' else dbt.generate_schema_name(custom_schema_name, node) }}
{% endmacro %}

{% macro since(column) %}
    {% if is_incremental() %}where {{ column }} > (select max({{ column }}) from {{ this }}){% endif %}
{% endmacro %}

{% test positive(model, column_name) %}select * from {{ model }} where {{ column_name }} <= 0{% endtest %}

{# PostgreSQL demands a key, and DuckDB refuses one. #}
{% macro microbatch(size, begin) %}
    {{ return(dict(materialized='incremental', incremental_strategy='microbatch', event_time='happened_at', batch_size=size,
                   begin=begin, unique_key='id' if target.type == 'postgres' else none, **kwargs)) }}
{% endmacro %}
