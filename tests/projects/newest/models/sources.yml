sources:
  - name: raw
    config:
      event_time: ts
      loaded_at_field: loaded
      meta: {external_location: "data/{name}.csv", folder: data}
    tables:
      - name: events
      - name: called
        identifier: events
        config:
          meta: {external_location: "read_csv('{folder}/{identifier}.csv', header = true)"}
      - name: configured
        config: {external_location: "'data/events.csv'"}
      - name: old_style
        config:
          meta: {formatter: oldstyle, external_location: "read_csv('%(folder)s/events.csv', types = {'id': 'int'})"}
      - name: templated
        config:
          meta: {formatter: template, stem: event, external_location: "$folder/${stem}s.csv"}
  - name: beside
    meta: {external_location: "(select * from 'data/{name}.csv')"}
    tables: [{name: events}]
exposures:
  - name: weekly
    type: dashboard
    owner: {name: finance}
    depends_on: ["ref('report')", "source('beside', 'events')"]
