SELECT table_schema, table_name, view_definition
FROM {source} information_schema.views
WHERE {condition}
