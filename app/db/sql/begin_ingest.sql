-- Take the server's lock and a block of arrival numbers.
-- The settings keep one plan, by index, for the rest of the commit: a plan made while a table
-- was tiny would go on scanning it as it grows.
UPDATE servers SET arrivals = arrivals + :count
WHERE id = :server_id
RETURNING
    arrivals - :count + 1 AS first_arrival,
    last_sealed_day,
    names_epoch,
    set_config('enable_seqscan', 'off', true),
    set_config('jit', 'off', true),
    set_config('plan_cache_mode', 'force_generic_plan', true)
