{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='local_day') }}

select date(paid_at, '+330 minutes') as local_day, count(*) as payments, sum(amount) as revenue
from {{ source('shop', 'payments') }}
{% if is_incremental() %}
where date(paid_at, '+330 minutes') >= (select date(max(local_day), '-1 day') from {{ this }})
{% endif %}
group by 1
