shop:
  target: postgres
  outputs:
    postgres:
      type: postgres
      host: "{{ env_var('PGHOST', '127.0.0.1') }}"
      port: "{{ env_var('PGPORT', '5432') | as_number }}"
      user: "{{ env_var('PGUSER', 'postgres') }}"
      password: ""
      dbname: postgres
      schema: marts
      threads: 1
    duckdb:
      type: duckdb
      path: shop.duckdb
      schema: marts
      threads: 1
