"""Parses and validates each distinct query once."""

from collections.abc import Iterator

from cachetools import LRUCache
from graphql import DocumentNode, GraphQLError
from strawberry.extensions import SchemaExtension

from app.domain.errors import LimitExceeded
from app.resolvers.limits import MAX_TOKENS, check_shape

_CACHED_CHARACTERS = 500_000
_valid: LRUCache[str | None, tuple[DocumentNode | None, int]] = LRUCache(
    _CACHED_CHARACTERS, getsizeof=lambda entry: entry[1]
)


def valid_document(query: str | None) -> DocumentNode | None:
    return _valid.get(query, (None, 0))[0]


class DocumentCache(SchemaExtension):
    """Keeps only valid documents, so that every error takes Strawberry's own path."""

    def on_parse(self) -> Iterator[None]:
        execution = self.execution_context
        execution.parse_options["max_tokens"] = MAX_TOKENS
        if document := valid_document(execution.query):
            execution.graphql_document = document
            execution.validation_rules = ()
        yield

    def on_validate(self) -> Iterator[None]:
        execution = self.execution_context
        if execution.validation_rules and execution.graphql_document:
            try:
                check_shape(execution.graphql_document)
            except LimitExceeded as error:
                execution.pre_execution_errors = [GraphQLError(str(error), original_error=error)]
        yield
        size = len(execution.query or "")
        newly_valid = execution.validation_rules and not execution.pre_execution_errors
        if newly_valid and size < _CACHED_CHARACTERS // 10:
            _valid[execution.query] = execution.graphql_document, size
