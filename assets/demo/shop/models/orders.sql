{{ config(
    materialized='incremental',
    incremental_strategy='microbatch',
    event_time='ordered_at',
    batch_size='day',
    begin='2025-03-01',
    lookback=1
) }}

select order_id, customer_id, channel, amount, ordered_at
from {{ source('shop', 'orders') }}
