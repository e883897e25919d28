-- A view with a clustered index keeps its rows. A temporal type of 2 is a system-versioned table.
SELECT CAST(o.object_id AS int),
       CAST(CASE WHEN t.object_id IS NULL THEN 1 ELSE 0 END AS int) AS is_view,
       CAST(COALESCE(t.is_external, 0) AS int),
       CAST(CASE WHEN t.temporal_type = 2 THEN 1 ELSE 0 END AS int),
       CAST((SELECT COUNT(*) FROM sys.partitions p WHERE p.object_id = o.object_id AND p.index_id IN (0, 1)) AS int)
FROM sys.objects o
LEFT JOIN sys.tables t ON t.object_id = o.object_id
WHERE o.object_id IN ({chunk})
