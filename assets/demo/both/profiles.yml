shop:
  target: dev
  outputs:
    dev:
      type: sqlite
      schema: main
      schemas_and_paths: {main: ../shop/shop.db}
    prod:
      type: sqlite
      schema: main
      schemas_and_paths: {main: ../shop/production.db}
