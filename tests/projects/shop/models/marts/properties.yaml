anchors:
  - &keyed
    unique_key: ["{{ var('key') }}"]
    on_schema_change: append_new_columns

models:
  - name: fct_events
    description: "Built for {{ target.name }}."
    config:
      <<: *keyed
      lookback: 010
      pre_hook: "select '{{ this }}'"
    columns:
      - name: event_id
        data_tests: [unique]
  - name: orders
    latest_version: 2
    config: *keyed
    versions:
      - v: 1
        defined_in: old_orders
        config: {unique_key: null}
      - v: 2
      - v: 3
