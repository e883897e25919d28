-- Each predicate only takes rows away. A policy has one filter for a table, and one block for each operation.
SELECT CAST(p.target_object_id AS int), N'policy', CONCAT(y.name, N' ', p.predicate_type_desc, N' ' + p.operation_desc),
       p.predicate_definition AS [using], N'yes' AS [restrictive], CASE WHEN y.is_enabled = 0 THEN N'yes' END AS [disabled]
FROM sys.security_predicates p
JOIN sys.security_policies y ON y.object_id = p.object_id
WHERE p.target_object_id IN ({chunk})
