SELECT table_schema, table_name, 0, '', view_definition AS definition, definer AS owner,
       LOWER(security_type) AS security, NULLIF(LOWER(check_option), 'none') AS checkOption
       /*M! , NULLIF(LOWER(algorithm), 'undefined') AS algorithm */
FROM {source} information_schema.views
WHERE {condition}
