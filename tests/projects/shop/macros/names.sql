{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ custom_schema_name or target.schema }}{{ '_seeds' if node.resource_type == 'seed' }}
{%- endmacro %}

{% macro daily(column) %}
    {{ config(incremental_strategy='microbatch', event_time=column, batch_size='day', begin=var('first_day')) }}
{% endmacro %}
