SELECT name FROM sys.schemas WHERE LOWER(LTRIM(RTRIM(name))) IN ({chunk})
