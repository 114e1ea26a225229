{{ config(materialized='ephemeral', event_time='happened_at') }}
select * from {{ source('raw', 'events') }} where name = 'buy' -- purchases alone
