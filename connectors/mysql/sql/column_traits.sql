SELECT table_schema, table_name, 0, column_name, column_type, column_default, extra,
       generation_expression, collation_name
FROM {source} information_schema.columns
WHERE {condition}
