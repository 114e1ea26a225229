vars:
  mart_tag: mart
  late_days: 1
  start: 2025-03-01
  ads: {reach: scoped}
  labels: {2: two, off: "false", ~: nothing, 1.5: half, 010: eight, 2025-01-01: day, "3": text}
  scalars: [2025-03-01, "2025-03-01", 2025-03-01T06:00:00Z, 2025-03-01 06:00:00, .inf, -.INF, .nan, 1:30.5, 1e3]
  first: &first {x: 1, y: 1, 7: seven}
  second: &second {z: 2, y: 2}
  merged: {own: 0, <<: [*first, *second], x: 3}
