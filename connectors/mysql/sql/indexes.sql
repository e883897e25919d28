SELECT table_schema, table_name, seq_in_index, index_name, column_name, non_unique = 0,
       sub_part, collation = 'D', index_type, index_comment,
       0 /*!80000 OR is_visible = 'NO' */ /*M!100600 OR ignored = 'YES' */ /*!80013 , expression */
FROM {source} information_schema.statistics
WHERE {condition}
