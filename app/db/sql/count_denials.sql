-- The join leaves out deleted servers, and the order keeps two processes from deadlocking.
INSERT INTO denials (server_id, identity, hour, reason, count)
SELECT added.*
FROM unnest(
    CAST(:server_id AS integer[]),
    CAST(:identity AS text[]),
    CAST(:hour AS timestamptz[]),
    CAST(:reason AS text[]),
    CAST(:count AS bigint[])
) AS added (server_id, identity, hour, reason, count)
JOIN servers ON servers.id = added.server_id
ORDER BY 1, 2, 3, 4
FOR KEY SHARE OF servers
ON CONFLICT (server_id, identity, hour, reason)
DO UPDATE SET count = denials.count + excluded.count
