-- An engine's own options start with a backtick, and may hold a password.
SELECT table_schema, table_name, 0, '', table_type, create_options LIKE '%partitioned%',
       engine AS engine, table_collation AS `collation`,
       TRIM(REPLACE(LOWER(SUBSTRING_INDEX(create_options, '`', 1)), 'partitioned', '')) AS storage
FROM {source} information_schema.tables
WHERE {condition}
