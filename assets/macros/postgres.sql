{# PostgreSQL, and Redshift where redshift.sql is silent. #}

{% macro postgres__any_value(expression) -%} {{ _bp_call('min', expression) }} {%- endmacro %}

{% macro postgres__listagg(measure, delimiter_text, order_by_clause, limit_num) -%}
    {{ _bp_call('array_to_string', _bp_first_values(measure, order_by_clause, limit_num), delimiter_text) if limit_num
       else _bp_string_agg(measure, delimiter_text, order_by_clause) }}
{%- endmacro %}

{% macro postgres__split_part(string_text, delimiter_text, part_number) -%}
    {%- set place = _bp_from_the_end(string_text, delimiter_text, part_number, 1) if part_number < 0 else part_number -%}
    {{ _bp_call('split_part', string_text, delimiter_text, place) }}
{%- endmacro %}

{% macro postgres__current_timestamp() -%} now() {%- endmacro %}
{% macro postgres__snapshot_get_time() -%} {{ dbt.current_timestamp() }}::timestamp without time zone {%- endmacro %}
{% macro postgres__current_timestamp_in_utc_backcompat() -%}
    (current_timestamp at time zone 'utc')::{{ dbt.type_timestamp() }}
{%- endmacro %}

{% macro postgres__dateadd(datepart, interval, from_date_or_timestamp) -%}
    {{ "%s + ((interval '1 %s') * (%s))" % (from_date_or_timestamp, datepart, interval) }}
{%- endmacro %}

{% macro postgres__last_day(date, datepart) -%} {{ _bp_last_day_without_quarters(date, datepart) }} {%- endmacro %}

{# Boundaries crossed: those of the next larger unit, scaled, plus the difference in this unit's own field. #}
{% macro postgres__datediff(first_date, second_date, datepart) -%}
    {%- set of_date = "date_part('{0}', ({1})::date)" -%}
    {%- set of_time = "date_part('{0}', ({1})::timestamp)" -%}
    {%- set whole = 'floor(%s)' % of_time -%}
    {%- set units = {
        'year': (none, 0, of_date), 'quarter': ('year', 4, of_date), 'month': ('year', 12, of_date),
        'day': (none, 0, '({1})::date'), 'hour': ('day', 24, of_time), 'minute': ('hour', 60, of_time),
        'second': ('minute', 60, whole), 'millisecond': ('minute', 60000, whole), 'microsecond': ('minute', 60000000, whole),
    } -%}
    {%- if datepart == 'week' -%}
        {{ _bp_weeks_between(first_date, second_date, '/') }}
    {%- elif datepart in units -%}
        {%- set larger, factor, field = units[datepart] -%}
        ({{ '%s * %d + ' % (dbt.datediff(first_date, second_date, larger), factor) if larger }}
        {{- field.format(datepart, second_date) }} - {{ field.format(datepart, first_date) }})
    {%- else -%}
        {{ exceptions.raise_compiler_error("dbt.datediff has no unit '%s' on PostgreSQL" % datepart) }}
    {%- endif -%}
{%- endmacro %}
