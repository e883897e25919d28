-- Its comment comes with its version, and its owner is whoever installed it.
SELECT oid, extversion AS version,
       (SELECT (current_setting('server_version_num')::int / 10000)::text
        FROM pg_available_extensions WHERE name = extname AND default_version = extversion) AS "latestInPostgres"
FROM pg_extension
WHERE oid = ANY ((SELECT $1)::oid[])
