-- Each server's days from its earliest call on, quiet ones included, within the given bounds.
SELECT server_id, day, covered_version IS NOT NULL AS covered
FROM (
    SELECT server_id, greatest(min(day), CAST(:first AS date)) AS first_day
    FROM server_days
    WHERE calls > 0 AND server_id = coalesce(CAST(:server_id AS int), server_id)
    GROUP BY server_id
) AS active
CROSS JOIN LATERAL (
    SELECT first_day + generate_series(0, CAST(:last AS date) - first_day) AS day
) AS days
LEFT JOIN server_days USING (server_id, day)
WHERE NOT :only_due OR NOT coalesce(sealed OR covered_version = version, false)
ORDER BY day, server_id
