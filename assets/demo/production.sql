-- Two tables in production, where the job runs at 06:00. It did not from 11 to 13 March, which left a hole in both.
create table visits as
select view_id, customer_id, page, viewed_at from raw_page_views
where loaded_at <= '2025-03-10 06:00:00' or viewed_at >= '2025-03-12' and loaded_at <= '2025-03-21 06:00:00';

create table daily_visits as
select date(viewed_at) as day, count(*) as views, count(distinct customer_id) as customers from visits group by 1;
