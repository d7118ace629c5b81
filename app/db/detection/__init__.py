"""What the identities job reads and writes."""
