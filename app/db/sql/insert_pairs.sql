INSERT INTO tool_pairs (server_id, day, client_id, from_tool_id, to_tool_id, count)
SELECT CAST(:server_id AS int), :day, * FROM unnest(
    CAST(:client_id AS int[]), CAST(:from_tool_id AS int[]), CAST(:to_tool_id AS int[]),
    CAST(:count AS bigint[])
)
