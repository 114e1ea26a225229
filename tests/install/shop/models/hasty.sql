{{ config(materialized="incremental", incremental_strategy="microbatch", event_time="ordered_at",
          batch_size="day", begin="2025-03-01", lookback=0) }}

select id, ordered_at, loaded_at from {{ source("raw", "orders") }}
