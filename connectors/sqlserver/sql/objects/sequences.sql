SELECT CAST(q.object_id AS int), CAST(q.minimum_value AS nvarchar(40)) AS [minimum], CAST(q.maximum_value AS nvarchar(40)) AS [maximum],
       CAST(q.increment AS nvarchar(40)) AS [increment], CAST(q.cache_size AS nvarchar(40)) AS [cache],
       CASE WHEN q.is_cycling = 1 THEN N'yes' END AS [cycle]
FROM sys.sequences q
WHERE q.object_id IN ({chunk})
