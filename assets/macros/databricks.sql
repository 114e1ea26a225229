{% macro databricks__dateadd(datepart, interval, from_date_or_timestamp) -%}
    {{ _bp_call('timestampadd', datepart, interval, from_date_or_timestamp) }}
{%- endmacro %}

{% macro databricks__datediff(first_date, second_date, datepart) -%}
    {{ _bp_call('timestampdiff', datepart, dbt.date_trunc(datepart, first_date), dbt.date_trunc(datepart, second_date)) }}
{%- endmacro %}

{# split takes a pattern, so the delimiter is quoted between \Q and \E. #}
{% macro databricks__split_part(string_text, delimiter_text, part_number) -%}
    {%- set pattern = _bp_call('concat', "'\\\\Q'", delimiter_text, "'\\\\E'") -%}
    {%- set place = _bp_from_the_end(string_text, delimiter_text, part_number, 0) if part_number < 0 else [part_number - 1, 0] | max -%}
    {{ _bp_call('get', _bp_call('split', string_text, pattern), place) }}
{%- endmacro %}
