-- The oldest transaction that may still be running. On Neon, the server's own timeline is always 1.
SELECT pg_snapshot_xmin(pg_current_snapshot())::text, coalesce(current_setting('neon.timeline_id', true), '')
