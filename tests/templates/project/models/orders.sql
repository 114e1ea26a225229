{{ config(event_time='happened_at', alias='all_orders') }}
select id, name, happened_at from {{ source('raw', 'events') }}
