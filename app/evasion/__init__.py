"""The hourly identities job: figures, baselines, incidents and their messages."""
