newest:
  target: dev
  outputs:
    dev: {type: duckdb}
    prod: {type: duckdb, path: shop.v2.duckdb, schema: analytics}
    lake:
      type: duckdb
      path: shop.v2.duckdb
      database: lake
      config_options: {default_null_order: nulls_first}
      settings: {default_order: desc}
      secrets: [{type: http, bearer_token: made-up-9f3k2}]
      attach: [{path: lake.duckdb, alias: lake, options: {type: duckdb, read_only: false}}]
