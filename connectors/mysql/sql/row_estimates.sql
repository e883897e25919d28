SELECT table_schema, table_name, 0, table_rows
FROM {source} information_schema.tables
WHERE {condition}
