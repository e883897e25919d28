SELECT CAST(e.major_id AS int), CAST(e.value AS nvarchar(max)) AS [comment]
FROM sys.extended_properties e
WHERE e.class = {class} AND e.name = N'MS_Description' AND e.minor_id = 0 AND e.major_id IN ({chunk})
