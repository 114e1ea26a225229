version: 2
sources:
  - name: raw
    tables:
      - name: events
        config: {event_time: happened_at}
      - name: sightings
        identifier: events
        config: {event_time: Seen At}
        columns:
          - {name: Seen At, quote: true}
      - name: people
        identifier: people_v2
        quoting: {identifier: false}
models:
  - name: orders
    description: One row for each order.
    columns:
      - {name: id, data_type: integer, description: The key.}
      - name: name
        config:
          meta: {private: true}
  - name: rates
    latest_version: 1
    versions: [{v: 1}, {v: 2}]
