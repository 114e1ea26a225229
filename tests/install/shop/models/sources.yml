sources:
  - name: raw
    schema: main
    tables:
      - name: orders
        identifier: raw_orders
        config:
          event_time: ordered_at
          loaded_at_field: loaded_at
