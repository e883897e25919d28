-- Pins every setting that could change an answer. A global sql_select_limit would cut lists short.
SET NAMES utf8mb4,
    sql_mode = '',
    sql_select_limit = 18446744073709551615,
    sql_big_selects = 1,
    sql_quote_show_create = 1,
    -- A slow reader of the output keeps the connection idle. This is the most that Windows allows.
    wait_timeout = 2147483,
    autocommit = 1
    /*!80030 , show_gipk_in_create_table_and_information_schema = ON */
    /*!50708 , max_execution_time = {milliseconds} */
    /*M!100101 , max_statement_time = {milliseconds} / 1000 */;
SET SESSION TRANSACTION READ ONLY;
SELECT version(), @@lower_case_table_names
