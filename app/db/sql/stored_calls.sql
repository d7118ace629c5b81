-- The positions of the given calls that are already stored.
SELECT coalesce(array_agg(position - 1), '{{}}')
FROM unnest(CAST(:started_at AS bigint[]), CAST(:id_key AS bigint[]))
    WITH ORDINALITY AS sent (started_us, id_key, position),
LATERAL (
    SELECT FROM calls
    WHERE server_id = :server_id
        AND started_at = timestamptz 'epoch' + started_us * interval '1 microsecond'
        AND id_key = sent.id_key
    LIMIT 1
) AS stored
