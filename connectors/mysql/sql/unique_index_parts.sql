SELECT table_schema, table_name, index_name, seq_in_index, column_name, collation,
       sub_part IS NULL AND index_type <> 'HASH'
       /*!80000 AND is_visible = 'YES' */ /*M!100600 AND ignored = 'NO' */
FROM {source} information_schema.statistics
WHERE {condition} AND non_unique = 0
