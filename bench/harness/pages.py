"""The pages of raw calls and sessions that are hardest to serve."""

from typing import Any

from tests.support.api import Server
from tests.support.deployment import Deployment

_CALLS = """query ($id: ID!, $after: String, $filter: CallFilter) { server(id: $id) {
  calls(first: 50, after: $after, filter: $filter) {
    nodes { id toolName startedAt durationMs outcome sessionId clientName identity }
    pageInfo { hasNextPage endCursor }
} } }"""
_SESSIONS = """query ($id: ID!, $filter: SessionFilter, $calls: Boolean!) { server(id: $id) {
  sessions(first: 50, filter: $filter) { nodes {
    sessionId startedAt callCount clientName identity
    calls @include(if: $calls) { nodes { toolName startedAt outcome retried } }
} } } }"""
_OLDEST_SESSION = "SELECT name FROM sessions WHERE server_id = $1 ORDER BY started_at LIMIT 1"


async def page_queries(deployment: Deployment, server: Server) -> dict[str, dict[str, Any]]:
    """GraphQL requests by name. Traffic's highest-numbered names are its rarest."""
    ((session,),) = await deployment.sql(_OLDEST_SESSION, int(server.id))

    def calls(after: str | None = None, **wanted: object) -> dict[str, Any]:
        return {"query": _CALLS, "variables": {"id": server.id, "after": after, "filter": wanted}}

    def sessions(*, with_calls: bool = False, **wanted: object) -> dict[str, Any]:
        variables = {"id": server.id, "filter": wanted, "calls": with_calls}
        return {"query": _SESSIONS, "variables": variables}

    oldest = await server.admin.value(_CALLS, **calls(sessionId=session)["variables"])
    rare = {"tools": ["tool_29"], "outcomes": ["CRASHED"]}
    return {
        "Newest calls": calls(),
        "Calls 30 days deep": calls(oldest["calls"]["pageInfo"]["endCursor"]),
        "Rarest tool": calls(tools=rare["tools"]),
        "Rarest outcome": calls(outcomes=rare["outcomes"]),
        "Rarest tool, outcome and client": calls(**rare, clients=["client_4"]),
        "Oldest session": calls(sessionId=session),
        "Rarest identity": calls(identity="user_999"),
        "Rarest tool, outcome and identity": calls(**rare, identity="user_999"),
        "Unknown tool": calls(tools=["never_called"]),
        "Newest sessions": sessions(),
        "Newest sessions with their calls": sessions(with_calls=True),
        "Sessions of the rarest identity": sessions(identity="user_999"),
        "Sessions of an unknown identity": sessions(identity="never_seen"),
    }
