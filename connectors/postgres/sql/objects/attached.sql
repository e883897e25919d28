-- The objects that belong to some tables. $1: the OIDs of one chunk of tables.
-- A partition's copy of its parent's trigger counts only if it was turned on or off by itself.
SELECT tgrelid, 'trigger', oid FROM pg_trigger t
WHERE tgrelid = ANY ((SELECT $1)::oid[])
  AND CASE WHEN tgparentid = 0 THEN NOT tgisinternal
           ELSE tgfoid >= 16384 AND tgenabled <> (SELECT tgenabled FROM pg_trigger WHERE oid = t.tgparentid) END
UNION ALL
SELECT polrelid, 'policy', oid FROM pg_policy WHERE polrelid = ANY ((SELECT $1)::oid[])
UNION ALL
SELECT ev_class, 'rule', oid FROM pg_rewrite WHERE ev_class = ANY ((SELECT $1)::oid[]) AND rulename <> '_RETURN'
UNION ALL
SELECT stxrelid, 'statistics', oid FROM pg_statistic_ext WHERE stxrelid = ANY ((SELECT $1)::oid[])
UNION ALL
SELECT refobjid, 'sequence', objid FROM pg_depend
WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY ((SELECT $1)::oid[]) AND refobjsubid > 0
  AND classid = 'pg_class'::regclass AND deptype IN ('a', 'i') AND (SELECT count(*) > 0 FROM pg_sequence WHERE seqrelid = objid)
