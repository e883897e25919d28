SET LOCAL search_path = pg_catalog, pg_temp;
-- The start of the oldest open transaction, in UTC and on the login's clock, which may be about to go back.
SELECT to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
       to_char(least(at::timestamp, (at + interval '1 hour')::timestamp - interval '1 hour'), 'YYYY-MM-DD"T"HH24:MI:SS.US')
FROM least(statement_timestamp(), {oldest}) AS at
