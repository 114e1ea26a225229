-- case: types
{{ dbt.type_string() }} {{ type_timestamp() }} {{ dbt.type_numeric() }} {{ dbt.type_bigint() }} {{ dbt.type_int() }} {{ dbt.type_boolean() }}
{{ dbt.cast('a', 'int') }} {{ dbt.safe_cast(field='a', type='int') }} {{ dbt.cast_bool_to_text('a') }}
-- case: sets
a {{ dbt.except() }} b {{ dbt.intersect() }} c {{ dbt.equals('a', 'b') }}
-- case: text
{{ dbt.concat(['a', "'-'", 'b']) }} {{ dbt.hash('a') }} {{ dbt.length('a') }} {{ dbt.position("'x'", 'a') }} {{ dbt.replace('a', "'x'", "'y'") }}
{{ dbt.right('a', 2) }} {{ dbt.split_part('a', "','", 2) }} {{ dbt.split_part(string_text='a', delimiter_text="','", part_number=-1) }}
{{ dbt.string_literal('a') }} '{{ dbt.escape_single_quotes("it's") }}'
-- case: aggregates
{{ dbt.any_value('a') }} {{ dbt.bool_or('a') }} {{ dbt.listagg('a') }} {{ dbt.listagg('a', "'|'", 'order by b') }}
{{ dbt.listagg('a', limit_num=2) }} {{ dbt.listagg('a', "'|'", 'order by b', 3) }}
-- case: arrays
{{ dbt.array_construct([1, 2]) }} {{ dbt.array_construct() }} {{ dbt.array_construct([], 'text') }} {{ dbt.array_append('a', 1) }} {{ dbt.array_concat('a', 'b') }}
-- case: now
{{ dbt.current_timestamp() }} {{ snapshot_get_time() }} {{ current_timestamp_backcompat() }} {{ current_timestamp_in_utc_backcompat() }}
-- case: dates
{{ dbt.date(2025, 3, 1) }}
{% for unit in ['year', 'quarter', 'month', 'week', 'day', 'hour', 'minute', 'second', 'millisecond', 'microsecond'] %}
{{ dbt.dateadd(unit, -3, 'a') }} {{ dbt.date_trunc(unit, 'a') }} {{ dbt.datediff('a', 'b', unit) }}
{% endfor %}
{{ dbt.dateadd(datepart='day', interval='n + 1', from_date_or_timestamp='max(a)') }}
{{ dbt.last_day('a', 'month') }} {{ dbt.last_day('a', 'year') }}
-- case: series
{{ dbt.generate_series(1) }} {{ dbt.generate_series(9) }} {{ dbt.get_powers_of_two(1024) }}
