{{ daily('happened_at') }}
{{ config(tags=['core'], meta={'tier': 1}, post_hook="grant select on {{ ref('holidays') }} to public") }}
select * from {{ ref('stg_events') }} left join {{ ref('ads', 'clicks') }} using (event_id)
