SELECT table_schema, table_name, column_name, ordinal_position
FROM {source} information_schema.columns
WHERE {condition}
