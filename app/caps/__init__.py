"""Caps, and the decision to admit a call."""
