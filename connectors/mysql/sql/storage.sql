SELECT table_schema, table_name, table_type, engine, create_time, create_options LIKE '%partitioned%', {tablespace}
FROM {source} information_schema.tables
WHERE {condition}
