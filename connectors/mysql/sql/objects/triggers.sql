SELECT event_object_schema, event_object_table, 0, trigger_name, action_statement AS definition, definer AS owner,
       CONCAT(action_timing, ' ', event_manipulation) AS firesOn, NULLIF(action_order, 1) AS position, sql_mode AS sqlMode
FROM {source} information_schema.triggers
WHERE {condition}
