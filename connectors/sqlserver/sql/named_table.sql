-- @P1 and @P2: a table's schema and name.
SELECT named.object_id
FROM sys.objects named
JOIN sys.schemas home ON home.schema_id = named.schema_id
WHERE home.name = @P1 AND named.name = @P2
