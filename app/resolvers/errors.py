"""Gives every error a code, and hides the unexpected ones behind an id in the log."""

import logging
import secrets
from typing import Any

from graphql import GraphQLError, VariableDefinitionNode
from strawberry.exceptions import MissingQueryError
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError

from app.domain.errors import BadInput, FirstcallError, LimitExceeded, TryLater
from app.domain.text import storable
from app.resolvers.limits import MAX_TOKENS

logger = logging.getLogger(__name__)
_MAX_MESSAGE_LENGTH = 1_000


def explain(error: BaseException) -> tuple[str, dict[str, Any]]:
    """The message and the extensions that a caller may see."""
    if not isinstance(error, FirstcallError):
        error_id = secrets.token_hex(8)
        logger.error("Internal error %s", error_id, exc_info=error)
        message = f"Internal error. Look for {error_id} in the server's log."
        return message, {"code": "INTERNAL", "errorId": error_id}
    extensions: dict[str, Any] = {"code": error.code}
    if isinstance(error, BadInput):
        extensions["field"] = error.field
    if isinstance(error, TryLater):
        extensions["retryAfterSeconds"] = error.retry_after
    return storable(str(error))[:_MAX_MESSAGE_LENGTH], extensions


def add_code(error: GraphQLError) -> None:
    if "code" not in (error.extensions or {}):
        error.message, error.extensions = explain(_cause(error))


def _cause(error: GraphQLError) -> BaseException:
    original = error.original_error
    if isinstance(original, FirstcallError):
        return original
    if error.path:
        return original or error
    # Over SSE and websockets, these arrive as errors of the operation.
    if isinstance(original, MissingQueryError):
        return BadInput("The request has no query.", "query")
    if isinstance(original, CannotGetOperationTypeError):
        return BadInput(f"{original.as_http_error_reason().rstrip('.')}.", "operationName")
    if isinstance(original, InvalidOperationTypeError):
        return BadInput("This kind of operation needs a POST.", "query")
    if isinstance(original, RecursionError) or "nested too deeply" in error.message:
        return LimitExceeded("The query is nested too deeply.")
    if f"more than {MAX_TOKENS} tokens" in error.message:
        return LimitExceeded(f"The query has over {MAX_TOKENS:,} tokens: pass data as variables.")
    if original and not error.nodes and not isinstance(original, GraphQLError):
        return original
    node = error.nodes[0] if error.nodes else None
    field = node.variable.name.value if isinstance(node, VariableDefinitionNode) else "query"
    return BadInput(error.message, field)
