{# Dispatch tries postgres.sql next, so what Redshift shares with the default is said again here. #}

{% macro redshift__dateadd(datepart, interval, from_date_or_timestamp) -%}
    {{ dbt.default__dateadd(datepart, interval, from_date_or_timestamp) }}
{%- endmacro %}
{% macro redshift__datediff(first_date, second_date, datepart) -%}
    {{ dbt.default__datediff(first_date, second_date, datepart) }}
{%- endmacro %}
{% macro redshift__last_day(date, datepart) -%} {{ dbt.default__last_day(date, datepart) }} {%- endmacro %}

{% macro redshift__cast_bool_to_text(field) -%}
    case {% for truth in ('true', 'false') %}when {{ field }} is {{ truth }} then '{{ truth }}' {% endfor %}end::text
{%- endmacro %}
{% macro redshift__length(expression) -%} {{ _bp_call('len', expression) }} {%- endmacro %}

{# listagg has no limit, so a pattern cuts the text after that many values. #}
{% macro redshift__listagg(measure, delimiter_text, order_by_clause, limit_num) -%}
    {%- set whole = dbt.default__listagg(measure, delimiter_text, order_by_clause) -%}
    {%- set mark = modules.re.sub('([\\\\^$.|?*+()\\[\\]{}])', '\\\\\\\\\\1', delimiter_text.strip("'")) -%}
    {{ _bp_call('regexp_substr', whole, "'([^%s]+%s){1,%d}[^%s]+'" % (mark, mark, limit_num - 1, mark)) if limit_num else whole }}
{%- endmacro %}

{% macro redshift__array_construct(inputs, data_type) -%} {{ _bp_call('array', *inputs) }} {%- endmacro %}
{% macro redshift__array_append(array, new_element) -%} {{ _bp_append_by_concat(array, new_element) }} {%- endmacro %}
{% macro redshift__array_concat(array_1, array_2) -%} {{ _bp_call('array_concat', array_1, array_2) }} {%- endmacro %}

{% macro redshift__current_timestamp() -%} getdate() {%- endmacro %}
{% macro redshift__snapshot_get_time() -%} getdate()::timestamp {%- endmacro %}
{% macro redshift__current_timestamp_backcompat() -%} getdate() {%- endmacro %}
{% macro redshift__current_timestamp_in_utc_backcompat() -%} getdate() {%- endmacro %}
