{{ config(
    materialized='incremental',
    incremental_strategy='microbatch',
    event_time='viewed_at',
    batch_size='day',
    begin='2025-03-01',
    lookback=1
) }}

select view_id, customer_id, page, viewed_at
from {{ source('shop', 'page_views') }}
