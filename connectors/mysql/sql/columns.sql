SELECT table_schema, table_name, ordinal_position, column_name, column_type,
       is_nullable = 'YES', privileges LIKE '%select%', column_comment,
       generation_expression = 'ROW END', column_key IN ('PRI', 'UNI'), generation_expression <> ''
FROM {source} information_schema.columns
WHERE {condition}
