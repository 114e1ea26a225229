{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='day', event_time='day') }}

select date(viewed_at) as day, count(*) as views, count(distinct customer_id) as customers
from {{ ref('visits') }}
{% if is_incremental() %}
where date(viewed_at) >= (select max(day) from {{ this }})
{% endif %}
group by 1
