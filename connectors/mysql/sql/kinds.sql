SELECT table_schema, table_name, table_type
FROM {source} information_schema.tables
WHERE {condition}
