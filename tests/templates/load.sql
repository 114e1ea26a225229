create schema raw;
create schema marts;
create table raw.events (
    id integer, name text, code varchar(8), amount numeric(10, 2), ratio double precision, paid boolean,
    day date, happened_at timestamp, "Seen At" timestamp
);
insert into raw.events values
    (1, 'view', 'a', 12.50, 0.25, true, '2025-03-04', '2025-03-04 10:30:00', '2025-03-04 11:00:00'),
    (2, 'buy', 'b', 7.00, 2, false, '2025-03-05', '2025-03-05 23:59:59.5', '2025-03-06 00:00:00'),
    (3, 'buy', null, null, null, null, null, null, null);
create table raw.people_v2 (id integer, name text);
