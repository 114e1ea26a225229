selectors:
  - {name: text, definition: "stg_events+2"}
  - {name: pair, definition: {tag: nightly}}
  - {name: rendered, definition: "tag:{{ var('mart_tag') }}"}
  - {name: usual, definition: {method: path, value: models/marts}}
  - {name: nightly run, default: true, definition: {method: tag, value: nightly, children: true}}
  - {name: parents, definition: {method: fqn, value: report, parents: true, parents_depth: 1}}
  - {name: no_limit, definition: {method: fqn, value: report, parents: true, parents_depth: 0}}
  - {name: depth_alone, definition: {method: fqn, value: report, parents_depth: 2}}
  - {name: at, definition: {method: fqn, value: old_events, childrens_parents: true}}
  - {name: config, definition: {method: config.incremental_strategy, value: microbatch}}
  - {name: except, definition: {method: package, value: this, exclude: ["tag:mart", typed]}}
  - {name: exposed, definition: "+exposure:weekly"}
  - name: united
    definition:
      union:
        - "source:raw.events+1"
        - "test_type:unit"
        - {package: ads}
        - exclude: [{method: selector, value: config}]
  - name: crossed
    definition:
      intersection:
        - union: ["tag:mart", "access:public"]
        - "+report"
  - name: swallowed
    definition:
      union: ["tag:nightly", {method: fqn, value: typed, exclude: [stg_events]}]
  - {name: inherited, definition: {method: selector, value: crossed, parents: true}}
