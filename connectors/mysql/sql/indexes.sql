SELECT table_schema, table_name, seq_in_index, index_name, column_name, non_unique = 0,
       sub_part, collation = 'D', index_type /*!80013 , expression */
FROM {source} information_schema.statistics
WHERE {condition}
