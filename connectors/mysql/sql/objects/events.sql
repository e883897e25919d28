-- The start of a schedule is usually just the time at which it was created. A replica disables all events by itself.
SELECT event_schema, event_name, 'event', event_definition AS definition, definer AS owner, event_comment AS comment,
       COALESCE(CONCAT('every ', interval_value, ' ', LOWER(interval_field)), CONCAT('at ', execute_at)) AS schedule,
       ends AS `end`, IF(status = 'DISABLED', 'yes', NULL) AS disabled, IF(on_completion = 'PRESERVE', 'yes', NULL) AS preserved,
       time_zone AS timeZone, sql_mode AS sqlMode
FROM information_schema.events
WHERE {condition}
