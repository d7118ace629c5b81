-- One server's identified events from $2 until $4, for the hour that begins at $3.
SELECT identity_id, at, session_key, task_key, args_key, tokens, tool_id, attempt, result, source
FROM (
    SELECT identity_id, started_at AS at, session_key, task_key, args_key, CAST(0 AS bigint) AS tokens,
        tool_id, attempt, result, CAST(0 AS smallint) AS source, arrival
    FROM calls WHERE server_id = $1 AND started_at >= $2 AND started_at < $4
    UNION ALL
    SELECT identity_id, started_at, session_key, task_key, prompt_key,
        CAST(input_tokens AS bigint) + output_tokens, 0, attempt, result, CAST(1 AS smallint), arrival
    FROM model_calls WHERE server_id = $1 AND started_at >= $2 AND started_at < $4
    UNION ALL
    SELECT identity_id, ended_at, 0, 0, 0, 0, 0, 0, result, CAST(2 AS smallint), 0
    FROM tasks WHERE server_id = $1 AND ended_at >= $3 AND ended_at < $4
) AS events
WHERE identity_id <> 0 AND (CAST($5 AS int[]) IS NULL OR identity_id = ANY($5))
ORDER BY identity_id, at, arrival
