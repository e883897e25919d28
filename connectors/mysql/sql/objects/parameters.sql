-- A function's result has the position 0.
SELECT specific_schema, specific_name, LOWER(routine_type), ordinal_position,
       CONCAT_WS(' ', NULLIF(parameter_mode, 'IN'), parameter_name), dtd_identifier, REPLACE(collation_name, 'utf8_', 'utf8mb3_')
FROM information_schema.parameters
WHERE {condition}
