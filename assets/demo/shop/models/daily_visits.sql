{{ config(
    materialized='incremental',
    incremental_strategy='microbatch',
    event_time='day',
    batch_size='day',
    begin='2025-03-01',
    lookback=2
) }}

select date(viewed_at) as day, count(*) as views, count(distinct customer_id) as customers
from {{ ref('visits') }}
group by 1
