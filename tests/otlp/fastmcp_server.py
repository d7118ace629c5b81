"""A FastMCP server and its client, exporting each span in a request of its own."""

import asyncio

from fastmcp import Client, FastMCP
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
server = FastMCP("calculator")


@server.tool
def invert(number: float) -> float:
    return 1 / number


async def main():
    async with Client(server) as client:
        for number in (2, 0, "SECRET-ARG"):
            await client.call_tool("invert", {"number": number}, raise_on_error=False)


asyncio.run(main())
