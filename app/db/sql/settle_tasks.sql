-- Judge again each task that one request's spans may bear on, by its latest run.
-- A run's tool calls are those of its trace that start during it and are no other run's children.
WITH touched AS (
    SELECT DISTINCT run.task_key
    FROM (
        SELECT trace_key, timestamptz 'epoch' + min(started) * interval '1 microsecond' AS since
        FROM unnest(CAST(:trace_key AS bigint[]), CAST(:started AS bigint[])) AS sent (trace_key, started)
        GROUP BY trace_key
    ) AS trace, LATERAL (
        SELECT task_key FROM run_spans
        WHERE server_id = :server_id AND trace_key = trace.trace_key AND task_key <> 0
            AND ended_at >= trace.since
        OFFSET 0
    ) AS run
), judged AS MATERIALIZED (
    SELECT touched.task_key, coalesce(run.result, (
        SELECT call.result FROM run_spans AS call
        WHERE call.server_id = :server_id AND call.trace_key = run.trace_key AND call.task_key = 0
            AND call.started_at BETWEEN run.started_at AND run.ended_at
            AND (call.parent_key = run.span_key OR NOT EXISTS (
                SELECT FROM run_spans AS other
                WHERE other.server_id = :server_id AND other.span_key = call.parent_key
                    AND other.task_key <> 0
                OFFSET 0
            ))
        ORDER BY call.ended_at DESC, call.span_key
        LIMIT 1
    ), :resolved) AS result
    FROM touched, LATERAL (
        SELECT * FROM run_spans
        WHERE server_id = :server_id AND task_key = touched.task_key AND task_key <> 0
        ORDER BY ended_at DESC, span_key
        LIMIT 1
    ) AS run
)
UPDATE tasks SET result = judged.result
FROM judged
WHERE tasks.server_id = :server_id AND tasks.id_key = judged.task_key AND tasks.result <> judged.result
RETURNING CAST(extract(epoch FROM tasks.ended_at) * 1000000 AS bigint), tasks.identity_id
