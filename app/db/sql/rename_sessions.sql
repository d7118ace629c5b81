-- Give sessions new names and keys, once each. The caller holds the server's lock.
WITH noted AS (
    INSERT INTO erased_sessions (server_id, old_key, new_key, new_name, last_arrival)
    SELECT id, old_key, new_key, new_name, arrivals
    FROM servers, unnest(
        CAST(:old_keys AS bigint[]), CAST(:new_keys AS bigint[]), CAST(:new_names AS text[])
    ) AS sent (old_key, new_key, new_name)
    WHERE id = :server_id
    ON CONFLICT DO NOTHING
    RETURNING old_key, new_key, new_name
), of_model_calls AS (
    UPDATE model_sessions SET key = new_key, name = new_name
    FROM noted WHERE server_id = :server_id AND key = old_key
)
UPDATE sessions SET key = new_key, name = new_name
FROM noted WHERE server_id = :server_id AND key = old_key
