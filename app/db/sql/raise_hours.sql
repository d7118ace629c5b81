INSERT INTO server_hours AS stored (server_id, hour, version)
SELECT CAST(:server_id AS int), timestamptz 'epoch' + number * interval '1 hour', 1
FROM unnest(CAST(:due_hours AS int[])) AS number
ON CONFLICT (server_id, hour) DO UPDATE SET version = stored.version + 1
