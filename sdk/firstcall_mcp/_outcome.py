"""The outcome that an exception stands for, whatever the framework."""

from collections.abc import Iterator

from mcp import MCPError
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND
from pydantic import ValidationError

from firstcall_mcp._call import Outcome

_BY_CODE: dict[int, Outcome] = {
    INVALID_PARAMS: "BAD_ARGS",
    INVALID_REQUEST: "BAD_ARGS",
    METHOD_NOT_FOUND: "BAD_ARGS",
    INTERNAL_ERROR: "CRASHED",
}


def protocol_outcome(error: BaseException) -> Outcome:
    if isinstance(error, MCPError):
        return _BY_CODE.get(error.code, "TOOL_ERROR")
    return "BAD_ARGS" if isinstance(error, ValidationError) else "CRASHED"


def is_rate_limit(error: BaseException) -> bool:
    """Libraries share no class for this, only a name and a number."""
    return any(
        "RateLimit" in type(cause).__name__
        or getattr(cause, "code", None) == 429
        or getattr(cause, "status", None) == 429
        or getattr(getattr(cause, "response", cause), "status_code", None) == 429
        for cause in _causes(error)
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__
