-- A grant can name its databases by a pattern.
SELECT schema_name, '', 'schema', REPLACE(grantee, '''', ''), CONCAT(privilege_type, IF(is_grantable = 'YES', ',GRANT', ''))
FROM information_schema.schemata
JOIN information_schema.schema_privileges ON CAST(schema_name AS BINARY) LIKE CAST(table_schema AS BINARY)
WHERE {condition}
