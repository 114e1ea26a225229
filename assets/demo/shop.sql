-- Three weeks of a made-up shop. `luck` stands in for chance, so that every demo has the same rows.
create table moments as
with recursive draws(n, seed) as (
    select 1, 20250301
    union all
    select n + 1, seed * 48271 % 2147483647 from draws where n < 2000
)
select n, seed % 1000 as luck, seed / 1000 % 400 + 1 as customer_id,
       datetime('2025-03-01', '+' || (n * 900 + seed % 900) || ' seconds') as at
from draws;

create table raw_page_views as
select n as view_id, customer_id,
       case luck % 4 when 0 then '/' when 1 then '/search' when 2 then '/product' else '/basket' end as page,
       at as viewed_at, datetime(at, '+5 minutes') as loaded_at
from moments;

-- The marketplace sends its orders up to four days late.
create table raw_orders as
select n as order_id, customer_id, case when luck < 180 then 'marketplace' else 'web' end as channel,
       12 + luck % 90 as amount, at as ordered_at,
       datetime(at, '+' || case when luck < 180 then luck * luck / 6 else 5 end || ' minutes') as loaded_at
from moments
where customer_id % 5 < 2;

drop table moments;
