-- Only the types that the login can see: an alias can be missing although its columns are not.
SELECT CAST(t.user_type_id AS int), t.name, s.name,
       CAST(t.is_user_defined AS int), CAST(t.is_assembly_type AS int)
FROM sys.types t
LEFT JOIN sys.schemas s ON s.schema_id = t.schema_id
WHERE t.is_table_type = 0
