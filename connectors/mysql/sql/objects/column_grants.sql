SELECT db, table_name, 0, CONCAT(user, '@', host, ' ', column_name), CONCAT(user, '@', host), column_priv, column_name
FROM {source} mysql.columns_priv
WHERE {condition}
