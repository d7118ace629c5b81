"""The one line."""

import os
from collections.abc import Iterable

from firstcall_mcp._caller import Identify, authenticated
from firstcall_mcp._frameworks import adapt
from firstcall_mcp._gate import Gate
from firstcall_mcp._log import warn
from firstcall_mcp._middleware import Middleware
from firstcall_mcp._process import reporter_for
from firstcall_mcp._reporter import Reporter


def instrument(
    server: object,
    *,
    endpoint: str | None = None,
    key: str | None = None,
    identity: str | Identify = authenticated,
    enforce: bool = False,
    fail_open: bool = True,
    restricted: Iterable[str] = (),
    admit_timeout: float = 2.0,
    max_buffered: int = 50_000,
) -> Reporter | None:
    """Report the tool calls of an `MCPServer`, a low-level `Server` or a `FastMCP`.

    Args:
        endpoint: Firstcall's address; FIRSTCALL_URL by default.
        key: An ingest key; FIRSTCALL_KEY by default.
        identity: The caller's name, or a function from the request's context to it.
        enforce: Ask Firstcall before each call, and refuse those that it denies.
        fail_open: Whether calls go through when Firstcall cannot answer.
        restricted: Tools that never run without Firstcall's yes.
        admit_timeout: Seconds to wait for that answer.
        max_buffered: Calls kept while they cannot be sent. Further ones are dropped and counted.

    Returns:
        What sends the calls, or None if there is no endpoint or no key.
    """
    if isinstance(restricted, str):
        raise TypeError("restricted takes a list of tool names, not one string.")
    restricted = frozenset(restricted)
    if not enforce and (restricted or not fail_open):
        raise ValueError("restricted and fail_open=False do nothing without enforce=True.")
    framework = adapt(server)
    endpoint = (endpoint or os.environ.get("FIRSTCALL_URL", "")).strip()
    key = (key or os.environ.get("FIRSTCALL_KEY", "")).strip()
    if not (endpoint and key):
        if enforce:
            raise ValueError("enforce=True needs FIRSTCALL_URL and FIRSTCALL_KEY.")
        warn("Calls are not reported: set FIRSTCALL_URL and FIRSTCALL_KEY.")
        return None

    reporter = reporter_for(endpoint, key, max_buffered)
    gate = Gate(reporter.api, fail_open, restricted, admit_timeout) if enforce else None
    identify = (lambda _: identity) if isinstance(identity, str) else identity
    others = [one for one in framework.chain if not isinstance(one, Middleware)]
    if len(others) == len(framework.chain):
        framework.expose_errors()
    # Outermost, so that it sees what the client gets, other middleware's refusals included.
    framework.chain[:] = [Middleware(framework, reporter, identify, gate), *others]
    return reporter
