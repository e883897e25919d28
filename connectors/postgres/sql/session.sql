-- The server's version, and the roles whose privileges the login has. $1: the statement timeout.
SELECT current_setting('server_version_num')::int4,
       EXISTS (SELECT FROM pg_roles
               WHERE rolname = current_user AND rolsuper
                  OR rolname = 'pg_read_all_data' AND pg_has_role(oid, 'USAGE')) AS reads_everything,
       -- Zero is PUBLIC.
       ARRAY(SELECT oid FROM pg_roles WHERE pg_has_role(oid, 'USAGE')) || 0::oid AS roles,
       set_config('statement_timeout', $1, true)
