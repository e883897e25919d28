-- Compiles a query without running it. A query that does not compile gives rows of errors.
-- The fourth to ninth columns are those of columns.sql. Type ids above 256 belong to one database.
SELECT CAST(error_number AS int), CAST(error_message AS nvarchar(4000)), name,
       CAST(CASE WHEN user_type_id <= 256 OR user_type_database = DB_NAME()
                 THEN user_type_id ELSE system_type_id END AS int),
       CAST(system_type_id AS int),
       CAST(max_length AS int), CAST([precision] AS int), CAST(scale AS int), collation_name
FROM sys.dm_exec_describe_first_result_set({query}, NULL, 0)
