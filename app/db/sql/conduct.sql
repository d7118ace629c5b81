-- For each incident: its identity's hours summed, and the privileged tools called in and before them.
WITH privileged AS (
    SELECT id FROM tools WHERE server_id = :server_id AND name = ANY(CAST(:privileged AS text[]))
)
SELECT summed.*, called.ids, called.calls, ARRAY(
    SELECT id FROM unnest(called.ids) AS id WHERE EXISTS (
        SELECT FROM identity_hours
        WHERE server_id = :server_id AND identity_id = span.identity_id AND at < span.first AND id = ANY(tool_ids)
    )
)
FROM unnest(CAST(:identity_ids AS int[]), CAST(:firsts AS timestamptz[]), CAST(:lasts AS timestamptz[]))
    WITH ORDINALITY AS span (identity_id, first, last, position),
LATERAL (
    SELECT count(*), coalesce(sum(sessions), 0), coalesce(sum(reopened_sessions), 0), coalesce(sum(ended_limited), 0),
        coalesce(sum(tasks), 0), coalesce(sum(resolved_tasks), 0)
    FROM identity_hours
    WHERE server_id = :server_id AND identity_id = span.identity_id AND at BETWEEN span.first AND span.last
) AS summed,
LATERAL (
    SELECT coalesce(array_agg(id), '{{}}') AS ids, coalesce(array_agg(total), '{{}}') AS calls
    FROM (
        SELECT id, sum(used.calls) AS total
        FROM identity_hours, unnest(tool_ids, tool_calls) AS used (id, calls)
        WHERE server_id = :server_id AND identity_id = span.identity_id
            AND at BETWEEN span.first AND span.last AND id IN (SELECT id FROM privileged)
        GROUP BY id
    ) AS totals
) AS called
ORDER BY position
