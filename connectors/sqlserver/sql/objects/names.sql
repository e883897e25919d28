-- The schemas from 16384 on are those of the fixed roles, and 2 to 4 are guest, INFORMATION_SCHEMA and sys.
SELECT N'schema', CAST(s.schema_id AS int), s.name, N''
FROM sys.schemas s
WHERE s.schema_id < 16384 AND s.schema_id NOT IN (2, 3, 4)
UNION ALL
SELECT CASE WHEN o.type IN ('P', 'PC') THEN N'procedure' WHEN o.type = 'AF' THEN N'aggregate'
            WHEN o.type = 'SO' THEN N'sequence' WHEN o.type = 'SN' THEN N'synonym' ELSE N'function' END,
       CAST(o.object_id AS int), s.name, o.name
FROM sys.objects o
JOIN sys.schemas s ON s.schema_id = o.schema_id
LEFT JOIN sys.extended_properties tools
       ON tools.class = 1 AND tools.major_id = o.object_id AND tools.minor_id = 0
      AND tools.name = N'microsoft_database_tools_support'
WHERE o.type IN ('P', 'PC', 'FN', 'IF', 'TF', 'FS', 'FT', 'AF', 'SO', 'SN') AND o.is_ms_shipped = 0 AND tools.major_id IS NULL
UNION ALL
SELECT N'type', CAST(t.user_type_id AS int), s.name, t.name
FROM sys.types t
JOIN sys.schemas s ON s.schema_id = t.schema_id
WHERE t.is_user_defined = 1
UNION ALL
SELECT N'event_trigger', CAST(t.object_id AS int), N'', t.name
FROM sys.triggers t
WHERE t.parent_class = 0 AND t.is_ms_shipped = 0
