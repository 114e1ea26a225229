{{ config(materialized='incremental', incremental_strategy='merge', unique_key='view_id') }}

select view_id, customer_id, page, viewed_at
from {{ source('shop', 'page_views') }}
{% if is_incremental() %}
where viewed_at >= (select datetime(max(viewed_at), '-1 day') from {{ this }})
{% endif %}
