"""Reports an MCP server's tool calls to Firstcall."""

from firstcall_mcp._instrument import instrument
from firstcall_mcp._reporter import Reporter

__all__ = ["Reporter", "instrument"]
