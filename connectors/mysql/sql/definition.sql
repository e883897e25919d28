SELECT table_schema, table_name, column_name, column_type, is_nullable = 'YES', collation_name,
       extra LIKE '%VIRTUAL%'
FROM {source} information_schema.columns
WHERE {condition}
