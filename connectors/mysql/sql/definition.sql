SELECT table_schema, table_name, column_name, column_type, is_nullable = 'YES', collation_name,
       extra LIKE '%VIRTUAL%', generation_expression = 'ROW END'
FROM {source} information_schema.columns
WHERE {condition}
