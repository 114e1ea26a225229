version: 2
sources:
  - name: shop
    schema: main
    tables:
      - name: orders
        identifier: raw_orders
        config: {event_time: ordered_at, loaded_at_field: loaded_at}
      - name: page_views
        identifier: raw_page_views
        config: {event_time: viewed_at, loaded_at_field: loaded_at}
