-- Column zero is the table itself.
SELECT CAST(major_id AS int), CAST(minor_id AS int), CAST(value AS nvarchar(max))
FROM sys.extended_properties
WHERE class = 1 AND name = N'MS_Description' AND major_id IN ({chunk})
