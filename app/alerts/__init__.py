"""Alert rules: changing them, judging days with them, and saying what they found."""
