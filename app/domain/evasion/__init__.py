"""The rules for finding an agent that retries its way round a limit."""
