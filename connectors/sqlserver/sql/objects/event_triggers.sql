SELECT CAST(t.object_id AS int), CASE WHEN t.is_disabled = 1 THEN N'yes' END AS [disabled]
FROM sys.triggers t
WHERE t.object_id IN ({chunk})
