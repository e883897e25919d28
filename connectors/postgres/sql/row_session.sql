-- A slow reader can keep us idle between two pages, where no local setting applies. The limit is
-- lifted only where there is one, because a pooler hands the connection on with its settings.
SELECT pg_catalog.set_config('idle_session_timeout', '0', false)
WHERE pg_catalog.current_setting('idle_session_timeout', true) OPERATOR(pg_catalog.<>) '0'
