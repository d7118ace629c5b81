"""How a span's call ended, from its error's type and code. Messages are never read."""

import re
from functools import lru_cache

from app.domain.calls import Outcome
from app.ingest.otlp.spans import Span

_ERROR_TYPE = "error.type"
_IS_ERROR = "mcp.tool.result.is_error"
_STAGE = "pydantic_ai.tool.failure_stage"
_CODES = ("rpc.response.status_code", "rpc.status_code", "http.response.status_code")
_SIGNS = frozenset((_ERROR_TYPE, _IS_ERROR, _STAGE, *_CODES))
_MAX_NAME_LENGTH = 100
_OK = Outcome.OK.value
# Matched against whole names, in lower case, with no module and no separators. The first wins.
_NAMES = {
    Outcome.RATE_LIMITED: re.compile("429|.*(ratelimit|toomanyrequests).*"),
    # Not FileNotFoundError or ModuleNotFoundError, which are the tool's own trouble.
    Outcome.BAD_ARGS: re.compile(
        "-3260[12]|invalidparams|.*validation.*|(tool|method)?notfound(error|exception)?"
    ),
    Outcome.TOOL_ERROR: re.compile("tool(retry|failed)?error"),
    Outcome.CRASHED: re.compile(r"-32\d{3}"),
}


def outcome_of(span: Span) -> str:
    if not span.failed and _SIGNS.isdisjoint(span.attributes):
        return _OK
    get = span.attributes.get
    error = get(_ERROR_TYPE) or span.exception
    returned = "tool_error" if get(_IS_ERROR, "").lower() == "true" else None
    names = filter(None, (error, returned, get(_STAGE), *map(get, _CODES)))
    named = _named(*[name[-_MAX_NAME_LENGTH:] for name in names])
    return named or (Outcome.CRASHED if span.failed or error else _OK)


@lru_cache(1_000)
def _named(*names: str) -> Outcome | None:
    bare = [name.rpartition(".")[2].lower().replace("_", "").replace(" ", "") for name in names]
    return next((one for one, pattern in _NAMES.items() if any(map(pattern.fullmatch, bare))), None)
