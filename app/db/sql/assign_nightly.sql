-- Assign, never add, so that walking a day again changes nothing.
WITH judged AS (
    SELECT timestamptz 'epoch' + hour * interval '1 hour' AS hour, tool_id, client_id, {counters}
    FROM unnest(
        CAST(:hour AS int[]), CAST(:tool_id AS int[]), CAST(:client_id AS int[]), {arrays}
    ) AS sent (hour, tool_id, client_id, {counters})
), hours AS (
    INSERT INTO tool_hours (server_id, hour, tool_id, client_id, {counters})
    SELECT CAST(:server_id AS int), * FROM judged
    ON CONFLICT (server_id, hour, tool_id, client_id) DO UPDATE SET {assignments}
), days_by_client AS (
    INSERT INTO client_days (server_id, day, client_id, {counters})
    SELECT CAST(:server_id AS int), :day, client_id, {sums} FROM judged GROUP BY client_id
    ON CONFLICT (server_id, day, client_id) DO UPDATE SET {assignments}
)
INSERT INTO tool_days (server_id, day, tool_id, client_id, {counters})
SELECT CAST(:server_id AS int), :day, tool_id, client_id, {sums} FROM judged GROUP BY tool_id, client_id
ON CONFLICT (server_id, day, tool_id, client_id) DO UPDATE SET {assignments}
