-- Move one stretch of events to their renamed sessions, and salt their hashes of content.
-- Equal hashes stay equal, so a retry stays a retry. Keys are negative, and 0 is no key.
WITH chosen AS (
    SELECT event.ctid AS address, coalesce(new_key, session_key) AS session_key
    FROM {table} AS event
    LEFT JOIN LATERAL (
        SELECT new_key FROM erased_sessions
        WHERE server_id = :server_id AND old_key = session_key AND last_arrival >= arrival LIMIT 1
    ) AS moved ON true
    WHERE server_id = :server_id AND started_at > :after AND started_at <= :through
        AND (identity_id = :identity_id OR new_key IS NOT NULL)
)
UPDATE {table}
SET session_key = chosen.session_key,
    {content} = coalesce(hashtextextended(CAST(nullif({content}, 0) AS text), :salt) | (int8 '1' << 63), 0)
FROM chosen WHERE {table}.ctid = address
