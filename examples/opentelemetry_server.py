"""An MCP server that reports its calls through OpenTelemetry, and a client that makes three.

Set OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_EXPORTER_OTLP_HEADERS as docs/opentelemetry.md says.
"""

import asyncio

from mcp import Client
from mcp.server.mcpserver import MCPServer
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)

server = MCPServer("calculator")


@server.tool()
def divide(a: float, b: float) -> float:
    trace.get_current_span().set_attribute("firstcall.identity", "demo-user")
    return a / b


async def main() -> None:
    async with Client(server) as client:
        for b in (2, 4, 0):
            await client.call_tool("divide", {"a": 1, "b": b})


asyncio.run(main())
