SELECT table_schema, table_name
FROM {source} information_schema.tables
WHERE {condition}
