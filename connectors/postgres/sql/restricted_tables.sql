-- The tables that the login cannot read in full. $1: the OIDs of one chunk. $2: the login's roles.
-- has_table_privilege would ignore the snapshot, and keep every table in the server's cache.
SELECT c.oid, schema_usable,
       ARRAY(SELECT attnum FROM pg_attribute, aclexplode(attacl) AS grants
             WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
               AND privilege_type = 'SELECT' AND grantee = ANY ($2::oid[])) AS readable_columns
FROM pg_class c,
     coalesce(has_schema_privilege(c.relnamespace, 'USAGE'), true) AS schema_usable
WHERE c.oid = ANY ($1::oid[])
  AND NOT (schema_usable AND EXISTS (
      SELECT FROM aclexplode(coalesce(c.relacl, acldefault('r', c.relowner)))
      WHERE privilege_type = 'SELECT' AND grantee = ANY ($2::oid[])))
