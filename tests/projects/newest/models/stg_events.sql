{{ config(tags='nightly', unique_key='id', event_time='ts') }}
select id, ts, loaded from {{ source('raw', 'events') }}
