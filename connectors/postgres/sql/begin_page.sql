-- Pins every setting that shapes a value's text. The time zone stays the server's, and the search
-- path the login's, because the functions that views call may depend on it.
BEGIN READ ONLY;
SET LOCAL DateStyle = 'ISO, YMD';
SET LOCAL IntervalStyle = postgres;
SET LOCAL extra_float_digits = 3;
SET LOCAL bytea_output = hex;
SET LOCAL synchronize_seqscans = off;
-- The server would count the time that it waits for a slow reader. Silence is limited instead.
SET LOCAL statement_timeout = 0;
SET LOCAL lock_timeout = {milliseconds};
