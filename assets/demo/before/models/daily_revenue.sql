{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='day') }}

select day, sum(orders) as orders, sum(revenue) as revenue
from {{ ref('channel_sales') }}
{% if is_incremental() %}
where day >= (select date(max(day), '-6 days') from {{ this }})
{% endif %}
group by 1
