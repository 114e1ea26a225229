version: 2
sources:
  - name: shop
    schema: main
    tables:
      - name: page_views
        config: {event_time: viewed_at, loaded_at_field: loaded_at}
      - name: orders
        config: {event_time: ordered_at, loaded_at_field: loaded_at}
      - name: payments
        config: {event_time: paid_at, loaded_at_field: loaded_at}
