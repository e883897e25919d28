-- The age in seconds of the oldest transaction that has written. It takes VIEW SERVER STATE.
SELECT CAST(DATEDIFF(second, MIN(database_transaction_begin_time), GETDATE()) + 1 AS int)
FROM sys.dm_tran_database_transactions
WHERE database_id = DB_ID()
