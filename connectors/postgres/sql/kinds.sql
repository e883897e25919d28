-- $1: the OIDs of one chunk of tables.
SELECT oid, relkind, relpersistence = 'u', relispartition, relrowsecurity, pg_get_userbyid(relowner),
       relacl::text[], CASE WHEN relacl IS NOT NULL THEN acldefault('r', relowner)::text[] END,
       -- Whether objects/tables.sql could have anything to say. 2 is the heap.
       relkind IN ('p', 'f') OR relkind <> 'v' AND (
           reloptions IS NOT NULL OR relforcerowsecurity OR relreplident <> 'd' OR reltablespace <> 0 OR relam <> 2
           OR reloftype <> 0 OR relchecks > 0 AND (SELECT bool_or(connoinherit) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'c')
           OR (SELECT count(*) > 0 FROM pg_inherits WHERE inhrelid = c.oid)
           OR (SELECT count(reloptions) > 0 FROM pg_class WHERE oid = c.reltoastrelid))
FROM pg_class c
WHERE oid = ANY ((SELECT $1)::oid[])
