select $$
{{ var('labels') }} {{ var('labels')[2] }} {{ var('scalars') }} {{ var('merged') }}
{{ var('start').strftime('%d') }} {{ var('start') + modules.datetime.timedelta(days=1) }} {{ var('start') is string }}
{{ [var('given', none)] }} {{ fromyaml('{1: 2025-03-01}') }} {{ doubled(var('late_days')) }}
{% if execute %}{{ config.get('meta').limits }} {{ [config.get('meta').since] }}{% endif %}
{{ target.name }} {{ target.database }} {{ target.schema }} {{ target.path }} {{ this }}
{% for name in ['PLAIN', 'SPACED', 'HASH', 'EMPTY', 'SINGLE', 'DOUBLE', 'LINES', 'FILLED', 'BARE', 'BROKEN', 'AFTER',
                'TWICE', 'OF_SHELL', 'DBT_TARGET', 'DBT_ENGINE_TARGET'] -%}
{{ name }} {{ [env_var(name, 'unset')] }}
{% endfor %}
$$ as shown
