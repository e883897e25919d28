SELECT routine_schema, IF(routine_type = 'PACKAGE BODY', CONCAT(routine_name, ' body'), routine_name),
       LOWER(SUBSTRING_INDEX(routine_type, ' ', 1)), routine_definition AS definition, definer AS owner,
       routine_comment AS comment, LOWER(security_type) AS security,
       IF(is_deterministic = 'YES', 'yes', NULL) AS `deterministic`, NULLIF(LOWER(sql_data_access), 'contains sql') AS dataAccess,
       sql_mode AS sqlMode
FROM information_schema.routines
WHERE {condition}
