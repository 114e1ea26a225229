select 2 as rate
