{% for table in ['events', 'called', 'configured', 'old_style', 'templated'] %}
select id, '{{ source('raw', table).database }}' as home from {{ source('raw', table) }} union all
{% endfor %}
select id, null from {{ source('beside', 'events').include(database=false) }}
