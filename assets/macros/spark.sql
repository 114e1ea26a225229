{# What Databricks takes over from Spark. They keep the prefix that projects override. #}

{% macro spark__concat(fields) -%} {{ _bp_call('concat', *fields) }} {%- endmacro %}
{% macro spark__escape_single_quotes(expression) -%} {{ _bp_backslash_quotes(expression) }} {%- endmacro %}

{% macro spark__any_value(expression) -%} {{ _bp_call('first', expression) }} {%- endmacro %}
{% macro spark__bool_or(expression) -%} {{ _bp_call('max', expression) }} {%- endmacro %}
{# As in dbt, the order is ignored. #}
{% macro spark__listagg(measure, delimiter_text, order_by_clause, limit_num) -%}
    {%- set values = _bp_call('collect_list', measure) -%}
    {{ _bp_call('array_join', _bp_call('slice', values, 1, limit_num) if limit_num else values, delimiter_text) }}
{%- endmacro %}

{% macro spark__array_construct(inputs, data_type) -%} {{ _bp_call('array', *inputs) }} {%- endmacro %}
{% macro spark__array_append(array, new_element) -%} {{ _bp_append_by_concat(array, new_element) }} {%- endmacro %}
{% macro spark__array_concat(array_1, array_2) -%} {{ _bp_call('concat', array_1, array_2) }} {%- endmacro %}

{% macro spark__current_timestamp() -%} current_timestamp() {%- endmacro %}
{% macro spark__date(year, month, day) -%}
    to_date('{{ modules.datetime.date(year, month, day) }}', 'yyyy-MM-dd')
{%- endmacro %}
