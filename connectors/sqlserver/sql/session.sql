-- Sent as a plain batch, because a SET in a query with parameters ends with that query.

-- The server would wait for a lock for ever. When the wait ends, the rest of the batch must end too.
SET LOCK_TIMEOUT {milliseconds};
SET XACT_ABORT ON;

-- Dirty reads would list tables that are never committed. Memory-optimized tables refuse them,
-- and allow READ COMMITTED only outside transactions.
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
SET IMPLICIT_TRANSACTIONS OFF;

-- These would cut values or results short, or refuse to read a large table.
SET TEXTSIZE 2147483647;
SET ROWCOUNT 0;
SET QUERY_GOVERNOR_COST_LIMIT 0;

-- Views and computed columns depend on these. A login's language and the server's `user options` give the defaults.
SET LANGUAGE us_english;
SET DATEFORMAT mdy;
SET DATEFIRST 7;
SET ANSI_NULLS ON;
SET ANSI_PADDING ON;
SET ANSI_WARNINGS ON;
SET ARITHABORT ON;
SET CONCAT_NULL_YIELDS_NULL ON;
SET NUMERIC_ROUNDABORT OFF;
SET QUOTED_IDENTIFIER ON
