"""GraphQL execution with a cost limit, and a short cut for objects of plain values.

Most of a large answer is points, figures and calls. graphql-core spends several microseconds of
bookkeeping on each of their fields, where reading the attribute is all that is needed.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from graphql import GraphQLObjectType, get_nullable_type, is_leaf_type, is_non_null_type
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext

from app.domain.errors import LimitExceeded
from app.resolvers.limits import COST_OF_FIELD, COST_OF_PAGE, MAX_COST

# For each field: its name in the answer, its getter, its serializer, and whether it is required.
_Plan = list[tuple[str, Callable[[Any], Any], Callable[[Any], Any], bool]]


class Executor(StrawberryGraphQLCoreExecutionContext):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._plans: dict[tuple[Any, ...], _Plan | None] = {}
        self._cost = 0

    def complete_list_value(
        self, kind: Any, fields: Any, info: Any, path: Any, result: Any, position: Any
    ) -> Any:
        item = get_nullable_type(kind.of_type)
        if isinstance(item, GraphQLObjectType) and isinstance(result, list):
            plain = self._complete_plain(item, fields, result)
            if plain is not None:
                return plain
        return super().complete_list_value(kind, fields, info, path, result, position)

    def collect_and_execute_subfields(
        self, kind: Any, fields: Any, path: Any, result: Any, position: Any
    ) -> Any:
        if plain := self._complete_plain(kind, fields, [result]):
            return plain[0]
        selected = self.collect_subfields(kind, fields).grouped_field_set
        page = kind.name.endswith("Connection")
        self._spend(COST_OF_PAGE if page else len(selected) * COST_OF_FIELD)
        return super().collect_and_execute_subfields(kind, fields, path, result, position)

    def _complete_plain(self, kind: Any, fields: Any, items: list[Any]) -> list[Any] | None:
        """None leaves the items to the ordinary path, which also words every error."""
        key = (kind, *(id(field.node) for field in fields))
        if key not in self._plans:
            self._plans[key] = self._plan(kind, fields)
        if not (plan := self._plans[key]):
            return None
        self._spend(len(plan) * len(items))
        answers: list[dict[str, Any]] = [{} for _ in items]
        try:
            for name, get, serialize, required in plan:
                for answer, value in zip(answers, map(get, items), strict=True):
                    if value is None and required:
                        return None
                    answer[name] = None if value is None else serialize(value)
        except Exception:
            return None
        return answers

    def _plan(self, kind: GraphQLObjectType, fields: Any) -> _Plan | None:
        plan: _Plan = []
        for name, details in self.collect_subfields(kind, fields).grouped_field_set.items():
            field_name = details[0].node.name.value
            if field_name == "__typename":
                plan.append((name, lambda _: kind.name, str, True))
                continue
            field: Any = self.schema.get_field(kind, field_name)
            declared = field.extensions.get("strawberry-definition")
            leaf: Any = get_nullable_type(field.type)
            if not (declared and declared.is_basic_field and is_leaf_type(leaf)):
                return None
            get = attrgetter(declared.python_name)
            plan.append((name, get, leaf.coerce_output_value, is_non_null_type(field.type)))
        return plan

    def _spend(self, cost: int) -> None:
        self._cost += cost
        if self._cost > MAX_COST:
            raise LimitExceeded(
                f"The answer costs over {MAX_COST:,} points: ask for fewer fields, items or days."
            )
