-- Note one request's runs and tool calls, and forget some that no span can still be waited for.
WITH forgotten AS (
    DELETE FROM run_spans WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM run_spans
        WHERE server_id = :server_id AND arrived_at < now() - interval '2 days'
            AND trace_key <> ALL (CAST(:trace_key AS bigint[]))
        ORDER BY arrived_at
        LIMIT 20000
    ))
)
INSERT INTO run_spans
    (server_id, arrived_at, trace_key, span_key, parent_key, task_key, started_at, ended_at, result)
SELECT CAST(:server_id AS int), now(), trace_key, span_key, parent_key, task_key,
    timestamptz 'epoch' + started * interval '1 microsecond',
    timestamptz 'epoch' + ended * interval '1 microsecond', result
FROM unnest(
    CAST(:trace_key AS bigint[]), CAST(:span_key AS bigint[]), CAST(:parent_key AS bigint[]),
    CAST(:task_key AS bigint[]), CAST(:started AS bigint[]), CAST(:ended AS bigint[]),
    CAST(:result AS smallint[])
) AS sent (trace_key, span_key, parent_key, task_key, started, ended, result)
ON CONFLICT DO NOTHING
