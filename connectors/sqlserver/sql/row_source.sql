-- A login sees a security policy only with VIEW DEFINITION on it, or ALTER ANY SECURITY POLICY.
-- Predicates of type 0 filter rows. The others only block writes.
SELECT CAST(o.object_id AS int),
       CAST(CASE WHEN o.type = 'V' THEN 1 ELSE 0 END AS int) AS is_view,
       CAST(CASE WHEN EXISTS (
                SELECT 1
                FROM sys.security_predicates p
                JOIN sys.security_policies y ON y.object_id = p.object_id
                WHERE p.target_object_id = o.object_id AND p.predicate_type = 0 AND y.is_enabled = 1
            ) THEN 1 ELSE 0 END AS int) AS has_row_filter,
       CONVERT(nvarchar(30), o.modify_date, 126)
FROM sys.objects o
WHERE o.object_id IN ({chunk})
