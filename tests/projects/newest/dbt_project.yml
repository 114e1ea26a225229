name: newest
profile: newest
flags:
  allow_jinja_file_extensions: true
  send_anonymous_usage_stats: false
models:
  +materialized: incremental
  newest:
    +meta: {limits: {1: low, 2: high}, since: 2025-03-01}
    marts:
      +tags: "{{ var('mart_tag', 'untagged') }}"
