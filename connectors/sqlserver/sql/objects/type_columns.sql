SELECT CAST(t.user_type_id AS int), N'column', c.name,
       CONCAT((SELECT b.name FROM sys.types b WHERE b.user_type_id = c.system_type_id), N', ', c.max_length, N' bytes, precision ', c.[precision], N', scale ', c.scale) AS [definition],
       CASE WHEN c.is_nullable = 0 THEN N'yes' END AS notNull
FROM sys.table_types t
JOIN sys.columns c ON c.object_id = t.type_table_object_id
WHERE t.user_type_id IN ({chunk})
