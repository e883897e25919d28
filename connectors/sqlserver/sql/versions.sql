-- Changes whenever a table is renamed or altered, or one of its indexes is.
SELECT CAST(o.object_id AS int), s.name, o.name, CONVERT(nvarchar(30), o.modify_date, 126)
FROM sys.objects o
JOIN sys.schemas s ON s.schema_id = o.schema_id
WHERE o.object_id IN ({chunk})
