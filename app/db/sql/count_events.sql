-- Note one commit's tasks or model calls on their days and hours. The nightly pass reads neither.
WITH due_hours AS (
    {raise_hours}
), named AS (
    INSERT INTO model_sessions (server_id, key, name)
    SELECT CAST(:server_id AS int), * FROM unnest(CAST(:session_keys AS bigint[]), CAST(:session_names AS text[]))
    ON CONFLICT DO NOTHING
)
INSERT INTO server_days AS stored (server_id, day, {counter})
SELECT CAST(:server_id AS int), date 'epoch' + day, count
FROM unnest(CAST(:days AS int[]), CAST(:counts AS int[])) AS sent (day, count)
ON CONFLICT (server_id, day) DO UPDATE SET {counter} = stored.{counter} + excluded.{counter}
