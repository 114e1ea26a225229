-- case: refs
{{ ref('orders') }} {{ ref('shop', 'orders') }} {{ ref('kit', 'kit_model') }} {{ ref('codes') }} {{ ref('people_history') }}
{{ ref('rates') }} {{ ref('rates', v=2) }} {{ ref('rates', version='1') }}
-- case: sources
{{ source('raw', 'events') }} {{ source('raw', 'people') }} {{ source('raw', 'events', database=false) }}
-- case: own_relation
{{ config(schema='finance', alias='Renamed') }}
{{ this }} {{ this.database }} {{ this.schema }} {{ this.identifier }} {{ this.name }} {{ this.table }} {{ this.type }} {{ schema }} {{ database }}
{{ this.is_table }} {{ this.is_cte }} {{ this is string }} {{ this is mapping }} {{ this == this }} {{ this | string | length }} {{ [this] }}
-- case: derived_relations
{% set r = ref('orders') %}
{{ r.include(database=false) }} {{ r.quote(identifier=false) }} {{ r.replace_path(schema='other') }} {{ r.without_identifier() }}
{{ r.incorporate(path={'identifier': r.identifier ~ '_old'}, type='table').is_table }} {{ r.render() }} {{ r.information_schema('tables') }}
{{ r.path.schema }} {{ r.quote_policy.identifier }} {{ r['identifier'] }} {{ r.matches(identifier='all_orders') }}
{{ api.Relation.create(schema='s', identifier='t') }} {{ api.Relation.create('d', 's', 't', 'view', quote_policy={'schema': false}) }}
{{ adapter.quote('a b') }} {{ adapter.type() }} {{ adapter.quote_as_configured('s', 'schema') }}
-- case: ephemeral_without_with
-- a remark first
select * from {{ ref('purchases') }}
-- case: ephemeral_chain
/* a remark */ WITH mine as (select * from {{ ref('large_purchases') }})
select * from mine join {{ ref('purchases') }} using (id) -- {{ ref('purchases').is_cte }}
-- case: ephemeral_recursive
with recursive n(i) as (select 1 union all select i + 1 from n where i < 3) select * from n, {{ ref('purchases') }}
-- case: vars
{{ var('days') + 1 }} {{ var('countries') }} {{ var('limits') }} {{ var('absent', 'fallback') }} {{ var('absent', none) }} {{ var('derived') }}
{{ var('input') }} {{ var('shared') }} {{ var('scoped') }} {{ var('given') }} {{ var.has_var('days') }} {{ var.has_var('absent') }} {{ kit.own_var() }}
-- case: environment
{{ env_var('CONFORMANCE_WORD') }} {{ env_var('CONFORMANCE_UNSET', 'fallback') }} {{ env_var('CONFORMANCE_UNSET', 5) + 1 }}
{{ target.name }} {{ target.type }} {{ target.schema }} {{ target.database }} {{ target.threads }} {{ target.profile_name }} {{ project_name }}
{{ execute }} {{ flags.FULL_REFRESH }} {{ should_full_refresh() }} {{ invocation_id | length }} {{ dbt_version.split('.')[0] }} {{ invocation_args_dict.vars.given }}
-- case: clock
{{ run_started_at }} {{ run_started_at.strftime('%Y-%m-%d') }} {{ (run_started_at - modules.datetime.timedelta(days=var('days'))).date() }}
{{ run_started_at.astimezone(modules.pytz.timezone('Asia/Tokyo')) }} {{ modules.datetime.date.today() }} {{ var('window_start') }}
-- case: configs
{{ config(settings()) }}{{ config(owner='me', tags=['b'], meta={'tier': 1}, post_hook="analyze {{ this }}") }}
{{ config.get('materialized') }} {{ config.get('unique_key') }} {{ config.require('owner') }} {{ config.get('absent', 'd') }}
{{ config.get('incremental_strategy', 'd') }} {{ config.get('on_schema_change') }} {{ config.get('tags') }} {{ config.get('meta') | dictsort if execute }}
{{ config.meta_get('tier') }} {{ config.get('lookback') }} {{ post_hooks[0].sql }} {{ config.model.name }}
-- case: model_fields
{{ model.name }} {{ model.unique_id }} {{ model.alias }} {{ model.schema }} {{ model.resource_type }} {{ model.package_name }} {{ model.fqn }}
{{ model.path }} {{ model.original_file_path }} {{ model.tags }} {{ model.config.materialized }} {{ model['meta'] }} {{ model.language }}
{{ ref('orders') }} {{ model.depends_on.nodes }} {{ model.batch is defined }} [{{ model.batch }}] {{ model.config.unique_key is defined }}
{{ model.relation_name }} {{ model.refs[0].name }} [{{ model.version }}] [{{ model.description }}] {{ model.columns }}
-- case: graph_nodes
{% if execute %}
{% set node = graph.nodes.values() | selectattr('name', 'equalto', 'orders') | first %}
{{ node.alias }} {{ node.config.event_time }} {{ node.config.unique_key }} {{ node.depends_on.nodes }} {{ node.description }} {{ node.sources }}
{% for name, column in node.columns.items() %}{{ name }} {{ column.description }} {{ column.meta }} {{ column.data_type or 'untyped' }} {% endfor %}
{% for s in graph.sources.values() | sort(attribute='name') %}{{ s.source_name }} {{ s.name }} {{ s.identifier }} {{ s.relation_name }} {% endfor %}
{{ graph.nodes.values() | selectattr('resource_type', 'in', ['seed', 'snapshot']) | map(attribute='unique_id') | sort }}
{% endif %}
-- case: macros
{{ listed(['a', 'b']) }} {{ listed(separator='+', names='xy') }} {{ doubled([1])[1] }} {% call wrapped('sum') %}x{% endcall %} {{ caller_name() }}
{{ shop.listed(**{'names': [1, 2]}) }} {{ context['listed']([3, 4]) }} {{ context.get('absent') }} {{ 'kit' in context }}
{{ kit.absent is defined }} {{ kit['whose']() }} {{ kit.get('whose')() }}
-- case: macro_precedence
{{ whose() }} {{ kit.whose() }} {{ kit.asks_whose() }} {{ cents('amount') }} {{ kit.greeting() }} {{ dbt.type_float() }}
{{ adapter.dispatch('greeting', 'ordered')() }} {{ adapter.dispatch('greeting', macro_namespace='unknown')() }}
-- case: functions
{{ tojson({'b': [1, none], 'a': 'é'}, sort_keys=true) }} {{ fromjson('{"a": [1, 2.5]}').a }} {{ fromjson('{', 'broken') }}
{{ fromyaml('a: [1, yes]\nb: {c: d}') }} {{ toyaml({'a': [1, 'no', '2'], 'b': {'c': none, 'd': 'two words'}}) }}
{{ set([1, 1, 2]) | sort }} {{ set(1, 'd') }} {{ zip([1, 2, 3], 'ab') | list }} {{ zip(1, default='d') }} {{ local_md5('abc') }}
{{ render('{{ 1 + 1 }}') }} {{ log('quiet') }} {{ exceptions.warn('only a warning') }} {{ diff_of_two_dicts({'a': ['X', 'y'], 'b': []}, {'A': ['x']}) }}
{{ dates_in_range('20240228', '20240301') }} {{ partition_range('20240101') }} {{ before_begin('select 1') }}
-- case: first_or_later_run
{{ config(materialized='incremental') }}
select * from {{ source('raw', 'events') }} {{ since('happened_at') }}
-- {{ is_incremental() }} {{ dbt.is_incremental() }} {{ load_relation(this) is none }}
-- case: always_refreshed
{{ config(materialized='incremental', full_refresh=true) }}
select 1 as id -- {{ is_incremental() }} {{ should_full_refresh() }}
-- case: relations_as_values
{% set r = ref('orders') %}{% set seen = {r: 'first'} %}
{{ seen[ref('orders')] }} {{ r in seen }} {{ r in [this] }} {{ r | lower }} {{ r | replace('"', '') }} {{ 'from ' ~ r }} {{ '%s|%s' % (r, this) }}
{{ 'in {}'.format(r) }} {{ [r, this] | join(' + ') }} {{ r == r | string }} {{ 'yes' if r }} {{ r.get('absent', 'd') }} [{{ r.absent }}]
{{ api.Relation.add_ephemeral_prefix('x') }} {{ ref('purchases').identifier }} {{ ref('purchases').schema }} {{ api.Relation.Table }}
-- case: config_and_meta
{{ config(meta={'tier': 1}, partition_by={'field': 'day', 'granularity': 'day'}, enabled=true, alias=none) }}
{{ config.get('tier', 'not in config') }} {{ config.get('partition_by').field }} {{ config.get('alias', 'd') }} {{ config.get('enabled') }}
{{ config.get('absent') }} {{ config.get('persist_docs') }} {{ config.get('full_refresh', 'd') }} {{ config.get('event_time', 'd') }}
-- case: changed_var
{% do var('growing').append('b') if 'b' not in var('growing') %}{{ var('growing') }}
-- case: query_before_execute
{% set result = run_query('select 1') %}{{ config(alias='parsed_' ~ (result is none) ~ (result is defined) ~ execute ~ config.get('x', 'd')) }}
{{ this.identifier }}
