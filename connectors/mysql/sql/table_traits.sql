SELECT table_schema, table_name, 0, '', table_type, create_options LIKE '%partitioned%'
FROM {source} information_schema.tables
WHERE {condition}
