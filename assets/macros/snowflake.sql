{% macro _bp_snowflake_cast(function, prefix, field, type) -%}
    {{ _bp_call(prefix ~ type | lower, field) if type | lower in ('geography', 'geometry')
       else _bp_call(function, field ~ ' as ' ~ type) }}
{%- endmacro %}

{% macro snowflake__cast(field, type) -%} {{ _bp_snowflake_cast('cast', 'to_', field, type) }} {%- endmacro %}

{# try_cast takes only text, and cannot make a variant. #}
{% macro snowflake__safe_cast(field, type) -%}
    {{ dbt.cast(field, type) if type | lower == 'variant'
       else _bp_snowflake_cast('try_cast', 'try_to_', dbt.string_literal(field) if field is number else field, type) }}
{%- endmacro %}

{% macro snowflake__escape_single_quotes(expression) -%} {{ _bp_backslash_quotes(expression) }} {%- endmacro %}
{% macro snowflake__right(string_text, length_expression) -%}
    {{ _bp_unless_zero(length_expression, _bp_call('right', string_text, length_expression)) }}
{%- endmacro %}

{% macro snowflake__bool_or(expression) -%} {{ _bp_call('boolor_agg', expression) }} {%- endmacro %}
{% macro snowflake__array_construct(inputs, data_type) -%} {{ _bp_call('array_construct', *inputs) }} {%- endmacro %}

{% macro snowflake__current_timestamp() -%} {{ _bp_call('convert_timezone', "'UTC'", 'current_timestamp()') }} {%- endmacro %}
{% macro snowflake__snapshot_get_time() -%} {{ _bp_call('to_timestamp_ntz', dbt.current_timestamp()) }} {%- endmacro %}
{% macro snowflake__current_timestamp_in_utc_backcompat() -%}
    {{ _bp_call('convert_timezone', "'UTC'", 'current_timestamp::timestamp') }}::timestamp
{%- endmacro %}
