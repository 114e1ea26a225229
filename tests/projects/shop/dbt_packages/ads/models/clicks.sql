{{ config(materialized='view', lookback=window()) }}
select * from {{ source('ads', 'clicks') }}
