snapshots:
  - name: plans
    relation: source('raw', 'users')
    config: {schema: history, unique_key: id, strategy: timestamp, updated_at: changed_at}
