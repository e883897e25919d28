SELECT event_schema, event_name, 'event'
FROM information_schema.events
WHERE {condition}
