SELECT schema_name, '', 'schema', default_collation_name AS `collation` /*M!100500 , schema_comment AS comment */
FROM information_schema.schemata
WHERE {condition}
