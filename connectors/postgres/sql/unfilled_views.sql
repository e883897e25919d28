-- Materialized views that were made WITH NO DATA. Every view has a rule, and most tables have none.
SELECT ev_class FROM pg_rewrite WHERE NOT (SELECT relispopulated FROM pg_class WHERE oid = ev_class)
