-- case: daily_batches
{{ config(microbatch('day', '2025-03-03', lookback=2)) }}
select id, happened_at from {{ source('raw', 'events') }}
-- {{ is_incremental() }} {{ this }} {{ config.get('begin') }} {{ config.get('batch_size') }}
{% if model.batch %}-- {{ model.batch.id }} {{ model.batch.event_time_start }} {{ model.batch.event_time_end.date() }}{% endif %}
-- case: hourly_batches
{{ config(microbatch('hour', '2025-03-06 04:00:00')) }}
select id, happened_at from {{ ref('orders') }} -- {{ model.batch.id if model.batch }}
-- case: monthly_batches
{{ config(microbatch('month', '2025-01-15')) }}
select id, happened_at from {{ ref('purchases') }} -- {{ model.batch.id if model.batch }}
-- case: filtered_inputs
{{ config(microbatch('year', '2024-06-01')) }}
select id, happened_at from {{ source('raw', 'sightings', database=false) }}
where id in (select id from {{ ref('orders').render() }}) or id in (select id from {{ source('raw', 'people') }})
   or id in (select id from {{ ref('large_purchases') }})
-- {{ ref('orders').identifier }} {{ ref('orders') | string | length }} {{ model.batch.id if model.batch }}
