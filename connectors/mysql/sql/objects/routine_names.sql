SELECT routine_schema, IF(routine_type = 'PACKAGE BODY', CONCAT(routine_name, ' body'), routine_name),
       LOWER(SUBSTRING_INDEX(routine_type, ' ', 1)), routine_definition IS NULL
FROM information_schema.routines
WHERE {condition}
