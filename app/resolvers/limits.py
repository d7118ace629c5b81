"""How large an operation may be."""

from collections import Counter
from typing import Any

from graphql import (
    DocumentNode,
    ExecutableDefinitionNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
)

from app.domain.errors import LimitExceeded
from app.domain.text import MAX_TEXT_LENGTH
from app.ingest.results import MAX_BATCH_ITEMS, check_batch_size

MAX_QUERY_LENGTH = 500_000
MAX_TOKENS = 30_000
MAX_DEPTH = 20
MAX_ALIASES = 200
MAX_SELECTIONS = 5_000
# Validation compares every two selections of one field.
MAX_REPEATS = 50
# A plain value costs 1 point; a field of any other object, and a page, cost more.
MAX_COST = 2_000_000
COST_OF_FIELD = 10
COST_OF_PAGE = 500
# Room for a full batch with every field set.
MAX_VARIABLE_VALUES = 20 * MAX_BATCH_ITEMS
# Suggesting a spelling for a wrong enum value takes 40 bytes for each of its characters.
_LONGEST_TEXT_KEPT = 10_000


def check_query_length(query: str) -> None:
    """Before the lexer, which spends time and memory on comments and long strings too."""
    if len(query) > MAX_QUERY_LENGTH:
        raise LimitExceeded(
            f"The query has over {MAX_QUERY_LENGTH:,} characters: pass data as variables."
        )


def check_variables(variables: dict[str, Any]) -> None:
    """Also cuts very long texts short, in place. They are still too long for every field."""
    pending: list[Any] = [variables]
    budget = MAX_VARIABLE_VALUES
    while pending:
        holder = pending.pop()
        if isinstance(holder, list):
            check_batch_size(len(holder))
        elif max(map(len, holder), default=0) > MAX_TEXT_LENGTH:
            raise LimitExceeded(f"A name in the variables is over {MAX_TEXT_LENGTH} characters.")
        budget -= len(holder)
        if budget < 0:
            raise LimitExceeded(f"The variables hold over {MAX_VARIABLE_VALUES:,} values.")
        for place, value in enumerate(holder) if isinstance(holder, list) else holder.items():
            if isinstance(value, str):
                if len(value) > _LONGEST_TEXT_KEPT:
                    holder[place] = value[:_LONGEST_TEXT_KEPT]
            elif isinstance(value, list | dict):
                pending.append(value)


def check_shape(document: DocumentNode) -> None:
    """Measure each definition with its fragments expanded, before validation can be made slow."""
    definitions = [one for one in document.definitions if isinstance(one, ExecutableDefinitionNode)]
    fragments = {
        one.name.value: one for one in definitions if isinstance(one, FragmentDefinitionNode)
    }
    selections = 0
    for definition in definitions:
        aliases, repeats = 0, Counter[tuple[str, ...]]()
        pending: list[tuple[Any, tuple[str, ...], tuple[str, ...]]] = [(definition, (), ())]
        while pending:
            node, path, spreads = pending.pop()
            selections += 1
            if isinstance(node, FragmentSpreadNode):
                # Validation reports unknown fragments and cycles.
                if (name := node.name.value) in fragments and name not in spreads:
                    pending.append((fragments[name], path, (*spreads, name)))
                continue
            if isinstance(node, FieldNode):
                path = (*path, (node.alias or node.name).value)
                aliases += bool(node.alias)
                repeats[path] += 1
            for count, limit, what in (
                (len(path), MAX_DEPTH, "levels of nested fields"),
                (len(spreads), MAX_DEPTH, "levels of nested fragments"),
                (aliases, MAX_ALIASES, "aliases"),
                (repeats[path], MAX_REPEATS, "selections of one field"),
                (selections, MAX_SELECTIONS, "selections, counting each use of a fragment"),
            ):
                if count > limit:
                    raise LimitExceeded(f"The query has over {limit:,} {what}: split it up.")
            if node.selection_set:
                pending += [(child, path, spreads) for child in node.selection_set.selections]
