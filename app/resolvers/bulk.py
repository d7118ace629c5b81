"""Converts an ingest mutation's list variable in one call.

Coercing input field by field costs several times more than storing it. So the variable is
converted by msgspec, into a type built from the schema's own input type, and GraphQL is given an
empty list. Whatever msgspec refuses takes the ordinary path, which words every error.
"""

from functools import cache
from typing import Annotated, Any, Literal

import msgspec
from graphql import (
    GRAPHQL_MAX_INT,
    GRAPHQL_MIN_INT,
    GraphQLEnumType,
    GraphQLInputObjectType,
    GraphQLList,
    VariableNode,
    get_named_type,
    get_nullable_type,
    get_operation_ast,
    is_non_null_type,
    type_from_ast,
)
from strawberry.types import ExecutionContext
from strawberry.utils.str_converters import to_snake_case

from app.ingest.results import check_batch_size
from app.ingest.screen import Items
from app.schema.context import Info

_BULK_INPUTS = {"CallInput", "TaskInput", "ModelCallInput"}
_SCALARS = {
    "String": str,
    "DateTime": str,
    "Boolean": bool,
    "Int": Annotated[int, msgspec.Meta(ge=GRAPHQL_MIN_INT, le=GRAPHQL_MAX_INT)],
    # The bounds leave infinity, and integers too large for a double, to the ordinary path.
    "Float": Annotated[float, msgspec.Meta(gt=-(2**53), lt=2**53)],
}


def convert_in_bulk(execution: ExecutionContext) -> dict[str, list[Any]]:
    assert execution.graphql_document and execution.variables
    operation = get_operation_ast(execution.graphql_document, execution.operation_name)
    converted = {}
    for definition in (operation and operation.variable_definitions) or ():
        name = definition.variable.name.value
        value = execution.variables.get(name)
        declared = type_from_ast(execution.schema._schema, definition.type)
        item = get_named_type(declared)
        if not (isinstance(value, list) and item and item.name in _BULK_INPUTS):
            continue
        if isinstance(get_nullable_type(declared), GraphQLList):  # type: ignore[arg-type]
            check_batch_size(len(value))
            try:
                converted[name] = msgspec.convert(value, _list_of(item))
            except ValueError:
                continue
    return converted


def batch_argument(info: Info, coerced: list[Any]) -> Items:
    """The records in a mutation's only argument, whichever path they took."""
    (argument,) = info._raw_info.field_nodes[0].arguments or ()
    if isinstance(argument.value, VariableNode):
        return Items(info.context.bulk_variables.get(argument.value.name.value, coerced))
    return Items(coerced)


@cache
def _list_of(input_type: GraphQLInputObjectType) -> Any:
    fields: list[Any] = []
    for name, field in input_type.fields.items():
        named = get_named_type(field.type)
        kind: Any = (
            Literal[tuple(named.values)]
            if isinstance(named, GraphQLEnumType)
            else _SCALARS[named.name]
        )
        spec = (kind,) if is_non_null_type(field.type) else (kind | None, None)
        fields.append((to_snake_case(name), *spec))
    record = msgspec.defstruct(
        input_type.name, fields, rename="camel", kw_only=True, forbid_unknown_fields=True, gc=False
    )
    return list[record]  # type: ignore[valid-type]
