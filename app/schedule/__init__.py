"""What each job is, what is due to it, and running one piece of it."""
