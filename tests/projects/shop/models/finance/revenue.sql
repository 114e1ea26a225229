{{ config(alias='Revenue', database='books', unique_key=none, incremental_predicates=['1 = 1']) }}
select * from {{ ref('orders') }} union all select * from {{ ref('orders', v=1) }}
