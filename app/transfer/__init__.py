"""Events into and out of files."""
