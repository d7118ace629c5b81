"""What a request says about its call."""

from collections.abc import Callable
from time import time
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from firstcall_mcp._call import Call, text
from firstcall_mcp._content import args_hash
from firstcall_mcp._log import warn
from firstcall_mcp._process import process_session

Context = ServerRequestContext[Any, Any]
Identify = Callable[[Context], str | None]
_MAX_ATTEMPT = 2**31 - 1


def authenticated(ctx: Context) -> str | None:
    """The verified token's subject, or else the OAuth client that it was issued to."""
    if ctx.request is None:
        return None
    token = getattr(ctx.request.scope.get("user"), "access_token", None)
    if token is None:
        return None
    return str(token.subject or (token.claims or {}).get("sub") or token.client_id)


def begin_call(ctx: Context, identify: Identify) -> Call:
    """Nothing has validated the request yet, so any part of it may have any type."""
    params, meta = ctx.params or {}, ctx.meta or {}
    call = Call(text(params.get("name")) or "(unknown)", time(), _identity(ctx, identify))
    try:
        call.args_hash = args_hash(params.get("arguments"))
        call.task = text(meta.get("firstcall/taskId"))
        if type(attempt := meta.get("firstcall/attempt")) is int and 1 <= attempt <= _MAX_ATTEMPT:
            call.attempt = attempt
        if client := ctx.session.client_params:
            call.client = text(client.client_info.name)
        call.session = text(_session(ctx) or meta.get("firstcall/sessionId"))
    except Exception as error:
        warn("A request could be read only in part: %s", type(error).__name__)
    return call


def _session(ctx: Context) -> object:
    if ctx.request is None:
        return process_session()
    if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
        return None
    # The older SSE transport puts it in the query.
    return ctx.request.headers.get("mcp-session-id") or ctx.request.query_params.get("session_id")


def _identity(ctx: Context, identify: Identify) -> str | None:
    try:
        name = identify(ctx)
    except Exception as error:
        warn("The identity function raised %s; the caller has no identity.", type(error).__name__)
        return None
    if not isinstance(name, str | None):
        warn("The identity function returned %s, not a string.", type(name).__name__)
    return text(name)
