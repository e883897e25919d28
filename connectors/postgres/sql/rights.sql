-- What decides whether the policies of the table `secured` bind the role `reader`, and which of them do.
-- It calls no function that would give today's answer. There is no row if the role bypasses them.
WITH RECURSIVE granted AS (
    SELECT * FROM pg_auth_members WHERE member = reader.oid
  UNION
    SELECT further.* FROM granted JOIN pg_auth_members further ON further.member = granted.roleid
)
SELECT md5((secured.relowner, secured.relforcerowsecurity, reader.oid, reader.rolinherit,
            ARRAY(SELECT granted::text FROM granted ORDER BY 1))::text)
WHERE NOT (reader.rolsuper OR reader.rolbypassrls)
