SELECT table_schema, table_name, update_time
FROM {source} information_schema.tables
WHERE {condition}
