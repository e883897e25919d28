SELECT table_schema, table_name, 'sequence'
FROM information_schema.tables
WHERE {condition} AND table_type = 'SEQUENCE'
