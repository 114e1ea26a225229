-- case: result_types
{% set result = run_query('select id, name, amount, ratio, paid, day, happened_at from raw.events order by id') %}
{% if execute %}{% for row in result %}{{ row | join('|') }} {{ row.values() }} {% endfor %}{% endif %}
-- case: result_access
{% set result = run_query('select id, name from ' ~ source('raw', 'events') ~ ' order by id') %}
{% if execute %}
{{ result | length }} {{ result.column_names }} {{ result.columns[0].values() }} {{ result.columns['name'].values_distinct() | sort }}
{{ result.rows[1]['name'] }} {{ result[0].id }} {{ result.rows[-1][0] }} {{ result.columns[1].name }} {{ result.columns[0][1] }}
{{ result.rows[0].dict().name }} {{ result.rows[0].keys() }} {{ result.rows[0].items() }} {{ result.rows[0].get('absent', 'd') }}
{{ result | map(attribute='id') | sum }} {{ result.columns[1] | unique | list }} {{ result.rename(['a', 'b']).column_names }}
{% for id, name in result.rows %}{{ id }}={{ name }} {% endfor %} {{ result.rows[0] }} {{ result.columns[0].values()[:2] }}
{% endif %}
-- case: result_arithmetic
{% if execute %}
{% set row = run_query('select max(happened_at), max(day), sum(amount), count(*) from raw.events').rows[0] %}
{{ row[0] - modules.datetime.timedelta(hours=1) }} {{ row[1].strftime('%d.%m.%Y') }} {{ row[2] * 2 }} {{ row[2] | int }} {{ row[3] + 1 }}
{% endif %}
-- case: result_empty
{% if execute %}
{% set result = run_query('select id from raw.events where id < 0') %}
{{ 'rows' if result else 'nothing' }} {{ result.columns[0].values() }} {{ result.column_names }}
{{ run_query('select max(id) as newest from raw.events where id < 0')[0]['newest'] is none }}
{% endif %}
-- case: statements
{% call statement('names', fetch_result=true) %}select name, count(*) as n from raw.events group by 1 order by 1;{% endcall %}
{% set stored = load_result('names') %}
{% if execute %}{{ stored['data'] }} {{ stored.table.columns[1].values() }} {{ load_result('absent') }}{% endif %}
{% set response, table = adapter.execute('select 5 as five', fetch=true) %}{% if execute %}{{ table[0][0] }}{% endif %}
-- case: relation_lookups
{{ adapter.get_relation(target.database, 'raw', 'events') }} {{ adapter.get_relation(database=target.database, schema='raw', identifier='absent') }}
{% if execute %}{{ load_relation(source('raw', 'events')).type }} {{ adapter.check_schema_exists(target.database, 'raw') }}{% endif %}
-- case: column_lookups
{% for c in adapter.get_columns_in_relation(source('raw', 'events')) %}
{{ c.name }} {{ c.quoted }} {{ c.dtype }} {{ c.data_type }} {{ c.is_string() }} {{ c.is_number() }} {{ c.is_float() }} {{ c.is_integer() }}
{% endfor %}
{{ kit.every_column(source('raw', 'events'), but=['id', 'code']) }} {{ adapter.get_columns_in_relation(this) }}
{% if execute %}{{ get_columns_in_query('select 1 as a, 2 as b') }}{% endif %}
{{ adapter.get_missing_columns(source('raw', 'events'), source('raw', 'people')) | map(attribute='name') | list }}
-- case: made_columns
{% set c = api.Column('price', 'numeric', numeric_precision=12, numeric_scale=4) %}{{ c.data_type }} {{ c.literal('1') }}
{{ api.Column.create('a', 'string').dtype }} {{ api.Column.from_description('b', 'varchar(9)').string_size() }} {{ api.Column.string_type(5) }}
-- case: pasted_watermark
{{ config(materialized='incremental') }}
select id, happened_at from {{ source('raw', 'events') }}
{% if is_incremental() %}
where happened_at > '{{ run_query("select max(happened_at) from " ~ this).columns[0][0] - modules.datetime.timedelta(days=var("days")) }}'
/* {{ kit.every_column(this) }} */
{% endif %}
-- case: spine
{{ dbt.date_spine('day', "cast('2025-03-01' as date)", "cast('2025-03-08' as date)") }}
-- case: result_edge_values
{% if execute %}
{% set result = run_query("select cast('2025-03-05 10:00:00+02' as timestamptz) as zoned, cast(9007199254740993 as bigint) as big,"
    ~ " cast(1e20 as double precision) as wide, cast(-0.5 as numeric(5, 3)) as small, '' as empty, '007' as digits, 'null' as word") %}
{{ result[0] | join('|') }} {{ result[0].zoned.isoformat() }} {{ result[0].digits is string }}
{% endif %}
-- case: result_with_one_name_twice
select {% if execute and target.type == 'postgres' %}{{ run_query('select max(id) as m, min(id) as m from raw.events').column_names }}{% endif %}
