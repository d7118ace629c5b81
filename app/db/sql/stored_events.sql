-- The positions of the given events that are already stored.
SELECT coalesce(array_agg(position - 1), '{{}}')
FROM unnest(CAST(:instants AS bigint[]), CAST(:id_keys AS bigint[]))
    WITH ORDINALITY AS sent (micros, id_key, position),
LATERAL (
    SELECT FROM {table} WHERE server_id = :server_id AND id_key = sent.id_key {same_start} LIMIT 1
) AS stored
