SELECT table_schema, table_name, ordinal_position, constraint_name, column_name,
       referenced_table_schema, referenced_table_name, referenced_column_name
FROM {source} information_schema.key_column_usage
WHERE {condition} AND referenced_table_name IS NOT NULL
