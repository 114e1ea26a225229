{# Spark's, which Databricks takes over unless it has its own. #}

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

{# dbt goes through whole seconds since 1970, and takes a millisecond for a microsecond. #}
{% macro spark__dateadd(datepart, interval, from_date_or_timestamp) -%}
    {%- set is_fine = datepart in ('millisecond', 'microsecond') -%}
    {%- set amount = _bp_cast('%s / 1000000' % interval, 'int') if is_fine else interval -%}
    {{ _bp_call('timestampadd', 'second' if is_fine else datepart, amount, dbt.date_trunc('second', from_date_or_timestamp)) }}
{%- endmacro %}

{# Below a day, dbt rounds the time between them up. From there on it counts boundaries, with weeks that start on Sunday. #}
{% macro spark__datediff(first_date, second_date, datepart) -%}
    {%- set seconds = {'hour': 3600, 'minute': 60, 'second': 1}.get(datepart) -%}
    {%- if seconds -%}
        {%- set between = '(unix_seconds(%s) - unix_seconds(%s)) / %s' % (_bp_cast(second_date, 'timestamp'), _bp_cast(first_date, 'timestamp'), seconds) -%}
        case when {{ first_date }} < {{ second_date }} then ceil({{ between }}) else floor({{ between }}) end
    {%- else -%}
        {%- set day = 'date_add(%s, 1)' if datepart == 'week' else '%s' -%}
        {%- set count = _bp_call('timestampdiff', datepart, dbt.date_trunc(datepart, day % first_date), dbt.date_trunc(datepart, day % second_date)) -%}
        {{ _bp_cast(count, 'int') if datepart in ('day', 'year') else count }}
    {%- endif -%}
{%- endmacro %}

{# split takes a pattern, so the delimiter is quoted between \Q and \E. #}
{% macro spark__split_part(string_text, delimiter_text, part_number) -%}
    {%- set place = _bp_from_the_end(string_text, delimiter_text, part_number, 0) if part_number < 0 else [part_number - 1, 0] | max -%}
    {{ _bp_call('split', string_text, _bp_call('concat', "'\\\\Q'", delimiter_text, "'\\\\E'")) }}[{{ place }}]
{%- endmacro %}
