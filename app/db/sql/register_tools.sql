-- Replace a server's registered tools, and note each schema whose size changed.
WITH listed AS (
    SELECT tools.id, tools.schema_bytes AS from_bytes, sent.size AS to_bytes
    FROM tools
    LEFT JOIN unnest(CAST(:ids AS int[]), CAST(:sizes AS int[])) AS sent (id, size) USING (id)
    WHERE tools.server_id = :server_id AND (tools.registered OR sent.size IS NOT NULL)
), saved AS (
    UPDATE tools
    SET registered = to_bytes IS NOT NULL, schema_bytes = coalesce(to_bytes, from_bytes)
    FROM listed
    WHERE tools.server_id = :server_id AND tools.id = listed.id
), noted AS (
    INSERT INTO schema_changes (server_id, tool_id, day, from_bytes, to_bytes)
    SELECT CAST(:server_id AS int), id, :today, from_bytes, to_bytes FROM listed WHERE from_bytes <> to_bytes
    ON CONFLICT (server_id, tool_id, day) DO UPDATE SET to_bytes = excluded.to_bytes
)
UPDATE servers SET tools_changed_at = :now WHERE id = :server_id
