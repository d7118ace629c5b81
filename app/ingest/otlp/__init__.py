"""OpenTelemetry spans, translated into calls, model calls and tasks."""
