"""A pydantic-ai agent that reports through OpenTelemetry. Its test model needs no account.

Set OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_EXPORTER_OTLP_HEADERS as docs/opentelemetry.md says, with
the key of a server whose kind is AGENT.
"""

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent
from pydantic_ai.models.test import TestModel

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
Agent.instrument_all()

agent = Agent(TestModel(), name="forecaster")


@agent.tool_plain
def weather(city: str) -> str:
    return f"Sunny in {city}"


usage = agent.run_sync("Do I need a coat?").usage
print(usage.requests, "model calls,", usage.input_tokens, "tokens in,", usage.output_tokens, "out")
