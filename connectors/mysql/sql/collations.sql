SELECT table_schema, table_name, column_name, collation_name
FROM {source} information_schema.columns
WHERE {condition}
