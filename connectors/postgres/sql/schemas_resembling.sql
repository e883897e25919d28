-- $1: schema names. A name's own collation would fold ASCII letters only.
SELECT nspname
FROM pg_namespace
WHERE lower(btrim(nspname::text COLLATE "default"))
   IN (SELECT lower(btrim(wanted)) FROM unnest($1::text[]) AS wanted)
