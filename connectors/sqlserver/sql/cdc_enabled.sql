SELECT CAST(is_cdc_enabled AS int) FROM sys.databases WHERE name = DB_NAME()
