name: shop
profile: shop
models:
  shop:
    +meta: {batchproof: {schedule: "0 6 * * *"}}
