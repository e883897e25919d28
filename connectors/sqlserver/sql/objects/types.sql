SELECT CAST(t.user_type_id AS int),
       CASE WHEN t.is_table_type = 1 THEN N'TABLE' ELSE
           CONCAT((SELECT b.name FROM sys.types b WHERE b.user_type_id = t.system_type_id), N', ', t.max_length, N' bytes, precision ', t.[precision], N', scale ', t.scale) END AS [definition],
       CASE WHEN t.is_nullable = 0 AND t.is_table_type = 0 THEN N'yes' END AS notNull
FROM sys.types t
WHERE t.user_type_id IN ({chunk})
