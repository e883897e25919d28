-- $1: schema names, or none for all.
SELECT oid, nspname,
       oid IN (SELECT objid FROM pg_depend
               WHERE refclassid = 'pg_extension'::regclass AND classid = 'pg_namespace'::regclass
                 AND deptype = 'e') AS belongs_to_extension
FROM pg_namespace
WHERE cardinality($1::text[]) = 0 OR nspname::text = ANY ($1)
