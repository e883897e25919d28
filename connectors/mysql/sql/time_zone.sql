-- The system's zone is only an abbreviation, which does not say when clocks change.
SELECT IF(@@global.time_zone = 'SYSTEM' AND @@system_time_zone = 'UTC', '+00:00', @@global.time_zone)
