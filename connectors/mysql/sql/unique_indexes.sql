-- The constraint views are slower, and hide or cut keys under limited grants.
SELECT table_schema, table_name, index_name, seq_in_index, column_name
FROM {source} information_schema.statistics
WHERE {condition} AND non_unique = 0
