{{ config(
    materialized='incremental',
    incremental_strategy='microbatch',
    event_time='local_day',
    batch_size='day',
    begin='2025-03-01',
    lookback=1
) }}

select date(paid_at, '+330 minutes') as local_day, count(*) as payments, sum(amount) as revenue
from {{ source('shop', 'payments') }}
group by 1
