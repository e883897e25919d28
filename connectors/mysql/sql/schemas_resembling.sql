SELECT schema_name
FROM information_schema.schemata
WHERE CONVERT(trim(schema_name) USING utf8mb4) COLLATE utf8mb4_general_ci IN ({names})
