SELECT table_schema, table_name, table_type, engine, table_comment
FROM {source} information_schema.tables
WHERE {condition}
