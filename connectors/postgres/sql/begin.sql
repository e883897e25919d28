-- Every setting is local, because a transaction pooler hands the connection on afterwards.
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL quote_all_identifiers = off;
SET LOCAL client_encoding = {client_encoding};
-- These shape the constants in defaults and checks, which must read the same for every login.
SET LOCAL standard_conforming_strings = on;
SET LOCAL DateStyle = 'ISO, MDY';
SET LOCAL IntervalStyle = postgres;
SET LOCAL TimeZone = 'UTC';
SET LOCAL extra_float_digits = 3;
SET LOCAL bytea_output = hex;
SET LOCAL lc_monetary = 'C';
-- A slow reader of the output keeps the transaction waiting. Version 17 added the second limit.
SET LOCAL idle_in_transaction_session_timeout = 0;
SELECT set_config('transaction_timeout', '0', true)
WHERE current_setting('transaction_timeout', true) IS NOT NULL;
-- On a huge catalog the planner would compile these queries, or start workers for them.
SET LOCAL jit = off;
SET LOCAL max_parallel_workers_per_gather = 0;
