SELECT table_schema, table_name, MD5(view_definition)
FROM {source} information_schema.views
WHERE table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys') AND {condition}
