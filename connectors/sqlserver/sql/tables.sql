-- The condition picks by s.name and o.name.
SELECT CAST(o.object_id AS int), s.name, o.name,
       CAST(CASE WHEN t.object_id IS NULL THEN 1 ELSE 0 END AS int) AS is_view,
       CAST(COALESCE(t.is_external, 0) AS int),
       CAST(COALESCE(t.is_tracked_by_cdc, 0) AS int),
       CAST(CASE WHEN o.is_ms_shipped = 1 OR tools.major_id IS NOT NULL THEN 1 ELSE 0 END AS int) AS is_system
FROM sys.objects o
JOIN sys.schemas s ON s.schema_id = o.schema_id
LEFT JOIN sys.tables t ON t.object_id = o.object_id
LEFT JOIN sys.extended_properties tools
       ON tools.class = 1 AND tools.major_id = o.object_id AND tools.minor_id = 0
      AND tools.name = N'microsoft_database_tools_support'
WHERE o.type IN ('U', 'V') AND {condition}
