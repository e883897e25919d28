SELECT table_schema, table_name, seq_in_index, index_name, column_name, non_unique = 0
FROM {source} information_schema.statistics
WHERE {condition}
