def model(dbt, session):
    dbt.config(tags=["python"])
    return dbt.ref("fct_events").union(dbt.source("raw", "users"))
