SELECT specific_schema, specific_name, LOWER(routine_type), ordinal_position,
       CONCAT_WS(' ', NULLIF(parameter_mode, 'IN'), parameter_name, dtd_identifier)
FROM information_schema.parameters
WHERE {condition} AND ordinal_position > 0
