{{ config(materialized='incremental', incremental_strategy='merge', unique_key='order_id') }}

select order_id, customer_id, channel, amount, ordered_at
from {{ source('shop', 'orders') }}
{% if is_incremental() %}
where ordered_at >= (select datetime(max(ordered_at), '-5 days') from {{ this }})
{% endif %}
