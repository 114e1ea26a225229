packages:
  - local: dbt_packages/ads
