{{ config(
    materialized='incremental',
    incremental_strategy='microbatch',
    event_time='day',
    batch_size='day',
    begin='2025-03-01',
    lookback=8
) }}

select day, sum(orders) as orders, sum(revenue) as revenue
from {{ ref('channel_sales') }}
group by 1
