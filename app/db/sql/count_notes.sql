-- Add to notes outside a commit, without waiting for the server's lock. A deleted server gets none.
INSERT INTO ingest_notes AS stored (server_id, day, note, count)
SELECT server.id, CAST(:day AS date), sent.*
FROM (SELECT id FROM servers WHERE id = :server_id FOR KEY SHARE) AS server,
    unnest(CAST(:notes AS text[]), CAST(:counts AS bigint[])) AS sent (note, count)
ORDER BY note
ON CONFLICT (server_id, day, note) DO UPDATE SET count = stored.count + excluded.count
