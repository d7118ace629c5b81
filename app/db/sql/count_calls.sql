-- Add one commit's calls to sessions, counters and days. The caller holds the server's lock,
-- so what is read here cannot change before it is written.
WITH seen AS (
    SELECT
        key, name, calls, tool_id, client_id, identity_id,
        timestamptz 'epoch' + first_us * interval '1 microsecond' AS started_at,
        timestamptz 'epoch' + last_us * interval '1 microsecond' AS last_call_at
    FROM unnest(
        CAST(:session_key AS bigint[]), CAST(:session_name AS text[]),
        CAST(:session_calls AS int[]), CAST(:session_tool_id AS int[]),
        CAST(:session_client_id AS int[]), CAST(:session_identity_id AS int[]),
        CAST(:session_first_us AS bigint[]), CAST(:session_last_us AS bigint[])
    ) AS sent (key, name, calls, tool_id, client_id, identity_id, first_us, last_us)
), merged AS (
    SELECT
        seen.key, seen.name, stored.address,
        stored.started_at AS was_started_at, stored.tool_id AS was_tool_id,
        stored.client_id AS was_client_id, stored.calls AS was_calls,
        seen.calls + coalesce(stored.calls, 0) AS calls,
        least(seen.started_at, stored.started_at) AS started_at,
        greatest(seen.last_call_at, stored.last_call_at) AS last_call_at,
        CAST(seen.last_call_at AT TIME ZONE 'UTC' AS date) AS active_day,
        CASE WHEN stays THEN stored.tool_id ELSE seen.tool_id END AS tool_id,
        CASE WHEN stays THEN stored.client_id ELSE seen.client_id END AS client_id,
        CASE WHEN stays THEN stored.identity_id ELSE seen.identity_id END AS identity_id,
        stays IS NOT TRUE OR stored.calls = 1 AS recount
    FROM seen
    LEFT JOIN LATERAL (
        SELECT ctid AS address, started_at, last_call_at, calls, tool_id, client_id, identity_id,
            started_at <= seen.started_at AS stays
        FROM sessions WHERE server_id = :server_id AND key = seen.key LIMIT 1
    ) AS stored ON true
), new_sessions AS (
    INSERT INTO sessions
        (server_id, key, name, started_at, last_call_at, calls, tool_id, client_id, identity_id)
    SELECT CAST(:server_id AS int), key, name, started_at, last_call_at, calls, tool_id, client_id, identity_id
    FROM merged WHERE address IS NULL
), longer_sessions AS (
    UPDATE sessions
    SET (started_at, last_call_at, calls, tool_id, client_id, identity_id) = (
        merged.started_at, merged.last_call_at, merged.calls,
        merged.tool_id, merged.client_id, merged.identity_id
    )
    FROM merged WHERE sessions.ctid = merged.address
), session_moves AS (
    -- Take back what a session counted for, and count it as it now stands.
    SELECT
        date_bin('1 hour', move.at, timestamptz 'epoch') AS hour, move.tool_id, move.client_id,
        CAST(sum(move.sign) AS int) AS sessions,
        CAST(sum(move.sign) FILTER (WHERE move.calls = 1) AS int) AS one_call_sessions
    FROM merged, LATERAL (VALUES
        (was_started_at, was_tool_id, was_client_id, was_calls, -1),
        (started_at, tool_id, client_id, calls, 1)
    ) AS move (at, tool_id, client_id, calls, sign)
    WHERE recount AND move.at IS NOT NULL
    GROUP BY 1, 2, 3
), counted AS (
    SELECT timestamptz 'epoch' + hour * interval '1 hour' AS hour, tool_id, client_id, {sent}
    FROM unnest(
        CAST(:hour AS int[]), CAST(:tool_id AS int[]), CAST(:client_id AS int[]), {arrays}
    ) AS sent (hour, tool_id, client_id, {sent})
), changes AS (
    SELECT hour, tool_id, client_id, {or_zero}
    FROM counted FULL JOIN session_moves USING (hour, tool_id, client_id)
), hours AS (
    INSERT INTO tool_hours AS stored (server_id, hour, tool_id, client_id, {counters})
    SELECT CAST(:server_id AS int), hour, tool_id, client_id, {counters} FROM changes
    ON CONFLICT (server_id, hour, tool_id, client_id) DO UPDATE SET {additions}
), days AS (
    INSERT INTO tool_days AS stored (server_id, day, tool_id, client_id, {counters})
    SELECT CAST(:server_id AS int), CAST(hour AT TIME ZONE 'UTC' AS date), tool_id, client_id, {sums}
    FROM changes GROUP BY 2, 3, 4
    ON CONFLICT (server_id, day, tool_id, client_id) DO UPDATE SET {additions}
), days_by_client AS (
    INSERT INTO client_days AS stored (server_id, day, client_id, {counters})
    SELECT CAST(:server_id AS int), CAST(hour AT TIME ZONE 'UTC' AS date), client_id, {sums}
    FROM changes GROUP BY 2, 3
    ON CONFLICT (server_id, day, client_id) DO UPDATE SET {additions}
), due_hours AS (
    {raise_hours}
)
INSERT INTO server_days AS stored (
    server_id, day, calls, version, lowest_identity_id, highest_identity_id,
    longest_session_seconds, largest_session_calls
)
SELECT CAST(:server_id AS int), date 'epoch' + day, calls, 1, nullif(lowest, 0), nullif(highest, 0), longest, largest
FROM unnest(
    CAST(:day_number AS int[]), CAST(:day_calls AS int[]),
    CAST(:day_lowest_identity_id AS int[]), CAST(:day_highest_identity_id AS int[])
) AS sent (day, calls, lowest, highest)
LEFT JOIN (
    SELECT active_day, extract(epoch FROM max(last_call_at - started_at)), max(calls)
    FROM merged GROUP BY 1
) AS sessions_by_day (active_day, longest, largest) ON active_day = date 'epoch' + day
ON CONFLICT (server_id, day) DO UPDATE SET
    calls = stored.calls + excluded.calls,
    version = stored.version + 1,
    lowest_identity_id = least(stored.lowest_identity_id, excluded.lowest_identity_id),
    highest_identity_id = greatest(stored.highest_identity_id, excluded.highest_identity_id),
    longest_session_seconds = greatest(stored.longest_session_seconds, excluded.longest_session_seconds),
    largest_session_calls = greatest(stored.largest_session_calls, excluded.largest_session_calls)
WHERE NOT stored.sealed
