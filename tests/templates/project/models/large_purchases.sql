{{ config(materialized='ephemeral', alias='large') }}
with priced as (select * from {{ ref('purchases') }})
select * from priced where amount > 5
