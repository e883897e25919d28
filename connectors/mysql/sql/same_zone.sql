-- A zone of the server's that keeps the same clock as the configured one. The server knows names
-- only if its time zone tables were loaded, and CONVERT_TZ gives null for the others.
SELECT name
FROM (SELECT 1 AS preference, {name} AS name
      UNION ALL SELECT 2, CONVERT(@@global.time_zone USING utf8mb4)
      UNION ALL SELECT 3, {offset}) AS candidates
WHERE {agrees}
ORDER BY preference
