{% macro duckdb__any_value(expression) -%} {{ _bp_call('arbitrary', expression) }} {%- endmacro %}

{% macro duckdb__equals(expr1, expr2) -%}
    {%- set same = '(({0} = {1}) or ({0} is null and {1} is null))'.format(expr1, expr2) -%}
    {{ _bp_equals(expr1, expr2, 'case when %s then 0 else 1 end = 0' % same) }}
{%- endmacro %}

{% macro duckdb__listagg(measure, delimiter_text, order_by_clause, limit_num) -%}
    {{ _bp_call('list_aggr', _bp_first_values(measure, order_by_clause, limit_num), "'string_agg'", delimiter_text) if limit_num
       else _bp_string_agg(measure, delimiter_text, order_by_clause) }}
{%- endmacro %}

{% macro duckdb__split_part(string_text, delimiter_text, part_number) -%}
    {{ _bp_call('string_split', string_text, delimiter_text) }}[{{ part_number }}]
{%- endmacro %}

{% macro duckdb__snapshot_get_time() -%} {{ dbt.current_timestamp() }}::timestamp {%- endmacro %}

{% macro duckdb__dateadd(datepart, interval, from_date_or_timestamp) -%}
    {%- set unit, factor = {'quarter': ('month', 3), 'week': ('day', 7)}.get(datepart | lower, (datepart | lower, 1)) -%}
    {%- set count = _bp_cast(interval, 'bigint') -%}
    ({{ from_date_or_timestamp }} + {{ count if factor == 1 else '(%s * %d)' % (count, factor) }} * interval 1 {{ unit }})
{%- endmacro %}

{% macro duckdb__datediff(first_date, second_date, datepart) -%}
    {{ _bp_weeks_between(first_date, second_date, '//') if datepart == 'week'
       else "(date_diff('%s', %s::timestamp, %s::timestamp))" % (datepart, first_date, second_date) }}
{%- endmacro %}

{% macro duckdb__last_day(date, datepart) -%} {{ _bp_last_day_without_quarters(date, datepart) }} {%- endmacro %}

{% macro duckdb__generate_series(upper_bound) -%}
    {{ ' select generate_series as generated_number from generate_series(1, %s) ' % (upper_bound,) }}
{%- endmacro %}
