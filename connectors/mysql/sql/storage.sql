SELECT table_schema, table_name, table_type, engine, create_time, create_options LIKE '%partitioned%'
FROM {source} information_schema.tables
WHERE {condition}
