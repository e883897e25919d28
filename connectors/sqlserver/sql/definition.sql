-- @P1 and @P2: a table's schema and name. After the first, the columns are those of columns.sql.
SELECT c.collation_name, CAST(c.column_id AS int), c.name,
       CAST(c.user_type_id AS int), CAST(c.system_type_id AS int),
       CAST(c.max_length AS int), CAST(c.[precision] AS int), CAST(c.scale AS int),
       CAST(COALESCE(c.is_nullable, 1) AS int)
FROM sys.columns c
JOIN sys.objects o ON o.object_id = c.object_id
JOIN sys.schemas s ON s.schema_id = o.schema_id
WHERE s.name = @P1 AND o.name = @P2
