SELECT CAST(t.parent_id AS int), N'trigger', t.name, COALESCE(m.definition, N'…') AS [definition], CASE WHEN t.is_disabled = 1 THEN N'yes' END AS [disabled],
       (SELECT CAST(e.value AS nvarchar(max)) FROM sys.extended_properties e
        WHERE e.class = 1 AND e.name = N'MS_Description' AND e.major_id = t.object_id AND e.minor_id = 0) AS [comment]
FROM sys.triggers t
LEFT JOIN sys.sql_modules m ON m.object_id = t.object_id
WHERE t.parent_class = 1 AND t.is_ms_shipped = 0 AND t.parent_id IN ({chunk})
