{{ config(materialized="table") }}

-- Two weeks of orders, one an hour. Every tenth arrives 30 hours late.
select
    id,
    timestamp '2025-03-01' + to_hours(id) as ordered_at,
    timestamp '2025-03-01' + to_hours(id + case when id % 10 = 0 then 30 else 0 end) as loaded_at
from range(14 * 24) as hours (id)
