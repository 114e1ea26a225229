{{ config(access='public') }}
select id from {{ ref('history') }} union all select id from {{ ref('old_events') }}
