-- The server would count the time that it waits for a slow reader. Silence is limited instead.
SET net_write_timeout = 31536000,
    -- A sort by fewer bytes than an index can hold would disagree with comparisons.
    max_sort_length = 131072,
    -- A page can end on a stored date such as February 30, and the next has to start after it.
    sql_mode = 'ALLOW_INVALID_DATES',
    sort_buffer_size = CAST(GREATEST(@@sort_buffer_size, 8388608) AS UNSIGNED)
    /*!50708 , max_execution_time = 0 */
    /*M!100101 , max_statement_time = 0 */
    /*M!100304 , idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0,
                 system_versioning_asof = DEFAULT */;
-- A lower level shows rows that are never committed, and the highest one locks what it reads.
SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED
