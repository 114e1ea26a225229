{{ config(
    materialized='incremental',
    incremental_strategy='microbatch',
    event_time='day',
    batch_size='day',
    begin='2025-03-01',
    lookback=8
) }}

select date(ordered_at) as day, channel, count(*) as orders, sum(amount) as revenue
from {{ ref('orders') }}
group by 1, 2
