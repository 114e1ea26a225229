{# The cross-database macros in the spelling that most warehouses share. A dialect's file holds its exceptions.
   Each default__NAME here also defines dbt.NAME, which dispatches, and so has to keep the form of these opening tags.
   Names and parameters are dbt's, because projects call and override them.
   Those that start with _bp_ are helpers, named so that no project's macro hides one. #}

{# Types #}

{% macro default__type_string() -%} {{ api.Column.translate_type('string') }} {%- endmacro %}
{% macro default__type_timestamp() -%} {{ api.Column.translate_type('timestamp') }} {%- endmacro %}
{% macro default__type_float() -%} {{ api.Column.translate_type('float') }} {%- endmacro %}
{% macro default__type_numeric() -%} {{ api.Column.numeric_type('numeric', 28, 6) }} {%- endmacro %}
{% macro default__type_bigint() -%} {{ api.Column.translate_type('bigint') }} {%- endmacro %}
{% macro default__type_int() -%} {{ api.Column.translate_type('integer') }} {%- endmacro %}
{% macro default__type_boolean() -%} {{ api.Column.translate_type('boolean') }} {%- endmacro %}

{% macro _bp_call(function) -%} {{ function }}({{ varargs | join(', ') }}) {%- endmacro %}
{% macro _bp_cast(value, type) -%} cast({{ value }} as {{ type }}) {%- endmacro %}
{% macro _bp_as_text(value) -%} {{ _bp_cast(value, api.Column.translate_type('string')) }} {%- endmacro %}

{% macro default__cast(field, type) -%} {{ _bp_cast(field, type) }} {%- endmacro %}
{% macro default__safe_cast(field, type) -%} {{ _bp_cast(field, type) }} {%- endmacro %}
{% macro default__cast_bool_to_text(field) -%} {{ _bp_as_text(field) }} {%- endmacro %}

{# Sets and comparison. dbt's own come with space around them, and models lean on it. #}

{% macro default__except() -%} {{ ' except ' }} {%- endmacro %}
{% macro default__intersect() -%} {{ ' intersect ' }} {%- endmacro %}

{% macro _bp_equals(a, b, null_safe) -%}
    {{ null_safe if adapter.behavior.enable_truthy_nulls_equals_macro.no_warn else '(%s = %s)' % (a, b) }}
{%- endmacro %}
{% macro default__equals(expr1, expr2) -%}
    {{ _bp_equals(expr1, expr2, '(%s IS NOT DISTINCT FROM %s)' % (expr1, expr2)) }}
{%- endmacro %}

{# Text #}

{% macro default__concat(fields) -%} {{ fields | join(' || ') }} {%- endmacro %}
{% macro default__hash(field) -%} {{ _bp_call('md5', _bp_as_text(field)) }} {%- endmacro %}
{% macro default__length(expression) -%} {{ _bp_call('length', expression) }} {%- endmacro %}
{% macro default__position(substring_text, string_text) -%}
    {{ _bp_call('position', substring_text ~ ' in ' ~ string_text) }}
{%- endmacro %}
{% macro default__replace(field, old_chars, new_chars) -%} {{ _bp_call('replace', field, old_chars, new_chars) }} {%- endmacro %}
{% macro default__right(string_text, length_expression) -%} {{ _bp_call('right', string_text, length_expression) }} {%- endmacro %}
{% macro default__split_part(string_text, delimiter_text, part_number) -%}
    {{ _bp_call('split_part', string_text, delimiter_text, part_number) }}
{%- endmacro %}
{% macro default__string_literal(value) -%} {{ "'%s'" % (value,) }} {%- endmacro %}
{% macro default__escape_single_quotes(expression) -%} {{ (expression ~ '').split("'") | join("''") }} {%- endmacro %}

{% macro _bp_backslash_quotes(text) -%} {{ (text ~ '').split("'") | join("\\'") }} {%- endmacro %}
{% macro _bp_unless_zero(length, value) -%} case when {{ length }} = 0 then '' else {{ value }} end {%- endmacro %}
{# The place of the part that a negative number names, where the first part is at `first`. #}
{% macro _bp_from_the_end(text, delimiter, number, first) -%}
    {{ _bp_call('length', text) }} - {{ _bp_call('length', _bp_call('replace', text, delimiter, "''")) }} + {{ first + 1 }} + {{ number }}
{%- endmacro %}

{# Aggregates and arrays #}

{% macro default__any_value(expression) -%} {{ _bp_call('any_value', expression) }} {%- endmacro %}
{% macro default__bool_or(expression) -%} {{ _bp_call('bool_or', expression) }} {%- endmacro %}

{% macro default__listagg(measure, delimiter_text="','", order_by_clause=none, limit_num=none) -%}
    {%- set ordered = ' within group (%s)' % order_by_clause if order_by_clause else '' -%}
    {%- if limit_num -%}
        {{ _bp_call('array_to_string', _bp_call('array_slice', _bp_call('array_agg', measure) ~ ordered, 0, limit_num), delimiter_text) }}
    {%- else -%}
        {{ _bp_call('listagg', measure, delimiter_text) ~ ordered }}
    {%- endif -%}
{%- endmacro %}

{% macro _bp_string_agg(measure, delimiter, order, tail='') -%}
    {{ _bp_call('string_agg', measure, '%s %s %s' % (delimiter, order or '', tail)) }}
{%- endmacro %}
{% macro _bp_first_values(measure, order, count) -%} (array_agg({{ measure }} {{ order or '' }}))[1:{{ count }}] {%- endmacro %}

{% macro _bp_joined_array(measure, delimiter, order, limit) -%}
    {%- set values = _bp_call('array_agg', '%s %s' % (measure, order) if order else measure) -%}
    {{ _bp_call('array_join', _bp_call('slice', values, 1, limit) if limit else values, delimiter) }}
{%- endmacro %}
{% macro default__array_construct(inputs=[], data_type=api.Column.translate_type('integer')) -%}
    array[{{ inputs | join(', ') }}]{{ '' if inputs else '::%s[]' % data_type }}
{%- endmacro %}
{% macro default__array_append(array, new_element) -%} {{ _bp_call('array_append', array, new_element) }} {%- endmacro %}
{% macro default__array_concat(array_1, array_2) -%} {{ _bp_call('array_cat', array_1, array_2) }} {%- endmacro %}

{% macro _bp_append_by_concat(array, element) -%} {{ dbt.array_concat(array, dbt.array_construct([element])) }} {%- endmacro %}

{# Times #}

{% macro default__current_timestamp() -%} now() {%- endmacro %}
{% macro _bp_joined_texts(values) -%}
    {%- for value in values %}{{ " || '|' || " if not loop.first }}coalesce({{ _bp_as_text(value) }}, ''){% endfor -%}
{%- endmacro %}
{% macro default__snapshot_hash_arguments(args) -%} md5({{ _bp_joined_texts(args) }}) {%- endmacro %}
{% macro default__snapshot_get_time() -%} {{ dbt.current_timestamp() }} {%- endmacro %}
{% macro default__current_timestamp_backcompat() -%} current_timestamp::timestamp {%- endmacro %}
{% macro default__current_timestamp_in_utc_backcompat() -%} {{ dbt.current_timestamp_backcompat() }} {%- endmacro %}

{% macro default__date(year, month, day) -%}
    to_date('{{ modules.datetime.date(year, month, day) }}', 'YYYY-MM-DD')
{%- endmacro %}
{% macro default__date_trunc(datepart, date) -%} {{ _bp_call('date_trunc', "'%s'" % datepart, date) }} {%- endmacro %}
{% macro default__dateadd(datepart, interval, from_date_or_timestamp) -%}
    {{ _bp_call('dateadd', datepart, interval, from_date_or_timestamp) }}
{%- endmacro %}
{% macro default__datediff(first_date, second_date, datepart) -%}
    {{ _bp_call('datediff', datepart, first_date, second_date) }}
{%- endmacro %}

{% macro _bp_day_before_next(date, datepart, unit, count) -%}
    {%- set next = dbt.dateadd(unit, count, dbt.date_trunc(datepart, date)) -%}
    {{ _bp_cast(dbt.dateadd('day', '-1', next), 'date') }}
{%- endmacro %}
{% macro default__last_day(date, datepart) -%} {{ _bp_day_before_next(date, datepart, datepart, '1') }} {%- endmacro %}
{% macro default_last_day(date, datepart) -%} {{ dbt.default__last_day(date, datepart) }} {%- endmacro %}
{% macro _bp_last_day_without_quarters(date, datepart) -%}
    {{ _bp_day_before_next(date, datepart, *(('month', '3') if datepart == 'quarter' else (datepart, '1'))) }}
{%- endmacro %}

{# Whole weeks, and one more where the remainder crosses a Sunday. #}
{% macro _bp_boundaries_between(first, second, part) -%}
    date_diff('{{ part }}', {{ dbt.date_trunc(part, _bp_cast(first, 'timestamp')) }}, {{ dbt.date_trunc(part, _bp_cast(second, 'timestamp')) }})
{%- endmacro %}
{% macro _bp_weeks_between(early, late, divide) -%}
    {%- set forward = 'case when %s <= %s then' % (early, late) -%}
    ({{ dbt.datediff(early, late, 'day') }} {{ divide }} 7 + case
        when date_part('dow', ({{ early }})::timestamp) <= date_part('dow', ({{ late }})::timestamp)
        then {{ forward }} 0 else -1 end else {{ forward }} 1 else 0 end end)
{%- endmacro %}

{# Series #}

{% macro default__get_powers_of_two(upper_bound) -%}
    {%- if not upper_bound > 0 %}{{ exceptions.raise_compiler_error('a series needs an upper bound above zero') }}{% endif -%}
    {%- for bits in range(1, 63) if 2 ** bits >= upper_bound %}{{ return(bits) }}{% endfor -%}
{%- endmacro %}

{% macro default__generate_series(upper_bound) -%}
    {%- set terms, tables = [], [] -%}
    {%- for bit in range(dbt.get_powers_of_two(upper_bound)) -%}
        {%- do terms.append('p%d.generated_number * power(2, %d)' % (bit, bit)) -%}
        {%- do tables.append('p as p%d' % bit) -%}
    {%- endfor %}
    with p as (select 0 as generated_number union all select 1),
    unioned as (select {{ terms | join(' + ') }} + 1 as generated_number from {{ tables | join(' cross join ') }})
    select * from unioned where generated_number <= {{ upper_bound }} order by generated_number
{% endmacro %}

{% macro default__get_intervals_between(start_date, end_date, datepart) -%}
    {{ return(run_query('select ' ~ dbt.datediff(start_date, end_date, datepart))[0][0] if execute else 1) }}
{%- endmacro %}

{% macro default__date_spine(datepart, start_date, end_date) -%}
    {%- set series = dbt.generate_series(dbt.get_intervals_between(start_date, end_date, datepart)) -%}
    {%- set period = dbt.dateadd(datepart, 'row_number() over (order by 1) - 1', start_date) %}
    with rawdata as ({{ series }}),
    all_periods as (select ({{ period }}) as date_{{ datepart }} from rawdata),
    filtered as (select * from all_periods where date_{{ datepart }} <= {{ end_date }})
    select * from filtered
{% endmacro %}

{# Names #}

{% macro default__generate_database_name(custom_database_name=none, node=none) -%}
    {{ return(target.database if custom_database_name is none else custom_database_name) }}
{%- endmacro %}

{% macro default__generate_schema_name(custom_schema_name=none, node=none) -%}
    {{ target.schema }}{{ '' if custom_schema_name is none else '_' ~ custom_schema_name | trim }}
{%- endmacro %}

{% macro generate_schema_name_for_env(custom_schema_name, node) -%}
    {{ target.schema if custom_schema_name is none or target.name != 'prod' else custom_schema_name | trim }}
{%- endmacro %}

{% macro default__generate_alias_name(custom_alias_name=none, node=none) -%}
    {%- set suffix = '_v' ~ node.version | replace('.', '_') if node.version else '' -%}
    {{ (custom_alias_name or node.name ~ suffix) | trim }}
{%- endmacro %}

{# Relations #}

{% macro default__get_columns_in_relation(relation) -%} {{ return(adapter.get_columns_in_relation(relation)) }} {%- endmacro %}

{% macro default__get_empty_subquery_sql(select_sql, select_sql_header=none) -%}
    {{ select_sql_header or '' }} select * from ({{ select_sql }}
    ) as __dbt_sbq where false limit 0
{%- endmacro %}

{% macro default__get_columns_in_query(select_sql) -%}
    {{ return(run_query(dbt.get_empty_subquery_sql(select_sql)).column_names | list if execute else []) }}
{%- endmacro %}

{% macro default__make_temp_relation(base_relation, suffix='__dbt_tmp') -%}
    {{ return(base_relation.replace_path(identifier=base_relation.identifier ~ suffix)) }}
{%- endmacro %}

{% macro default__create_table_as(temporary, relation, compiled_code, language='sql') -%}
    create {{ 'temporary table %s' % relation.include(database=false, schema=false) if temporary else 'table %s' % relation }}
    as ({{ compiled_code }}
    )
{%- endmacro %}

{% macro default__create_view_as(relation, sql) -%}
    create view {{ relation }} as ({{ sql }}
    )
{%- endmacro %}

{% macro default__information_schema_name(database) -%} {{ database ~ '.' if database }}INFORMATION_SCHEMA {%- endmacro %}
