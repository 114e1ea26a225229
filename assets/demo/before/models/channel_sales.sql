{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key=['day', 'channel']) }}

select date(ordered_at) as day, channel, count(*) as orders, sum(amount) as revenue
from {{ ref('orders') }}
{% if is_incremental() %}
where date(ordered_at) >= (select date(max(day), '-6 days') from {{ this }})
{% endif %}
group by 1, 2
