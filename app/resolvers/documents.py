"""Parses and validates each distinct query once."""

from collections.abc import Iterator

from cachetools import LRUCache
from strawberry.extensions import SchemaExtension

from app.resolvers.limits import MAX_TOKENS

_CACHED_CHARACTERS = 500_000


class DocumentCache(SchemaExtension):
    """Keeps only valid documents, so that every error takes Strawberry's own path."""

    _valid = LRUCache(_CACHED_CHARACTERS, getsizeof=lambda entry: entry[1])  # type: ignore[var-annotated]

    def on_parse(self) -> Iterator[None]:
        execution = self.execution_context
        execution.parse_options["max_tokens"] = MAX_TOKENS
        if entry := self._valid.get(execution.query):
            execution.graphql_document = entry[0]
            execution.validation_rules = ()
        yield

    def on_validate(self) -> Iterator[None]:
        yield
        execution = self.execution_context
        size = len(execution.query or "")
        newly_valid = execution.validation_rules and not execution.pre_execution_errors
        if newly_valid and size < _CACHED_CHARACTERS // 10:
            self._valid[execution.query] = execution.graphql_document, size
