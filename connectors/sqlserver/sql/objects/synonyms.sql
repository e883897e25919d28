SELECT CAST(y.object_id AS int), y.base_object_name AS [definition]
FROM sys.synonyms y
WHERE y.object_id IN ({chunk})
