"""A short cut for the mutations that senders repeat all day.

GraphQL's general machinery costs more per request than admitting a call, and several times more
per item than storing it. So once a plain sending mutation has been validated, it is compiled from
the schema's own types: msgspec decodes the variables, and the same resolvers are called directly.
Anything unusual takes the ordinary path, which words every error in a request.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from types import SimpleNamespace
from typing import Annotated, Any, Literal, Self

import msgspec
from graphql import (
    GRAPHQL_MAX_INT,
    GRAPHQL_MIN_INT,
    DocumentNode,
    FieldNode,
    GraphQLEnumType,
    GraphQLInputObjectType,
    GraphQLList,
    GraphQLNonNull,
    OperationType,
    VariableNode,
    get_operation_ast,
    is_leaf_type,
    located_error,
    type_from_ast,
)
from strawberry.utils.str_converters import to_snake_case

from app.resolvers.documents import valid_document
from app.resolvers.errors import add_code
from app.resolvers.root import schema
from app.schema.context import Context

_MUTATIONS = {"ingestCalls", "ingestTasks", "ingestModelCalls", "admitCall"}
_SCALARS = {
    "String": str,
    "DateTime": str,
    "Boolean": bool,
    "Int": Annotated[int, msgspec.Meta(ge=GRAPHQL_MIN_INT, le=GRAPHQL_MAX_INT)],
    # The bounds leave infinity, and integers too large for a double, to the ordinary path.
    "Float": Annotated[float, msgspec.Meta(gt=-(2**53), lt=2**53)],
}
_Completer = Callable[[Any], Any]


class _Unusual(Exception):
    pass


class _Envelope(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    query: str
    variables: msgspec.Raw = msgspec.Raw(b"{}")
    operation_name: str | None = None
    extensions: dict[str, Any] | None = None


@dataclass(frozen=True)
class _Step:
    key: str
    node: FieldNode
    resolve: Callable[..., Awaitable[Any]]
    # Each of the resolver's arguments, with the variable that it comes from.
    sources: dict[str, str]
    complete: _Completer


@dataclass(frozen=True)
class PreparedRequest:
    steps: list[_Step]
    variables: Any

    @classmethod
    def of(cls, body: bytes) -> Self | None:
        try:
            envelope = msgspec.json.decode(body, type=_Envelope)
            if not valid_document(envelope.query):
                return None
            if compiled := _compiled(envelope.query, envelope.operation_name):
                return cls(compiled[0], compiled[1].decode(envelope.variables))
        except (ValueError, RecursionError):
            pass
        return None

    async def run(self, context: Context) -> dict[str, Any]:
        data, info = {}, SimpleNamespace(context=context)
        for step in self.steps:
            arguments = {name: getattr(self.variables, var) for name, var in step.sources.items()}
            try:
                data[step.key] = step.complete(await step.resolve(None, info, **arguments))
            except Exception as failure:
                add_code(error := located_error(failure, [step.node], [step.key]))
                return {"data": None, "errors": [error.formatted]}
        return {"data": data}


@lru_cache(maxsize=100)
def _compiled(query: str, name: str | None) -> tuple[list[_Step], msgspec.json.Decoder[Any]] | None:
    document = valid_document(query)
    try:
        return _compile(document, name) if document else None
    except _Unusual:
        return None


def _compile(
    document: DocumentNode, name: str | None
) -> tuple[list[_Step], msgspec.json.Decoder[Any]]:
    operation, types = get_operation_ast(document, name), schema._schema
    if not operation or operation.operation is not OperationType.MUTATION:
        raise _Unusual
    assert types.mutation_type
    steps = []
    for key, node in _fields(operation).items():
        if node.name.value not in _MUTATIONS:
            raise _Unusual
        sources = {}
        for argument in node.arguments or ():
            if not isinstance(argument.value, VariableNode):
                raise _Unusual
            sources[to_snake_case(argument.name.value)] = f"v_{argument.value.name.value}"
        field = types.mutation_type.fields[node.name.value]
        resolve = field.extensions["strawberry-definition"].base_resolver.wrapped_func
        steps.append(_Step(key, node, resolve, sources, _completer(field.type, node)))
    # Ingest empties the list that it is given.
    used = [variable for step in steps for variable in step.sources.values()]
    if len(set(used)) < len(used):
        raise _Unusual
    declared = operation.variable_definitions or ()
    if any(one.default_value for one in declared):
        raise _Unusual
    kinds = {one.variable.name.value: type_from_ast(types, one.type) for one in declared}
    return steps, msgspec.json.Decoder(_struct(kinds, "v_{}".format, strict=False))


def _fields(node: Any) -> dict[str, FieldNode]:
    selections = node.selection_set.selections
    plain = [one for one in selections if isinstance(one, FieldNode) and not one.directives]
    fields = {(one.alias or one.name).value: one for one in plain}
    if len(fields) < len(selections):
        raise _Unusual
    return fields


def _completer(kind: Any, node: FieldNode) -> _Completer:
    kind = kind.of_type if isinstance(kind, GraphQLNonNull) else kind
    if isinstance(kind, GraphQLList):
        item = _completer(kind.of_type, node)
        return lambda values: list(map(item, values))
    if is_leaf_type(kind):
        return lambda value: None if value is None else kind.coerce_output_value(value)
    members: list[tuple[str, _Completer, _Completer]] = []
    for key, member in _fields(node).items():
        if (name := member.name.value) == "__typename":
            members.append((key, lambda _: kind.name, str))
        else:
            get = attrgetter(to_snake_case(name))
            members.append((key, get, _completer(kind.fields[name].type, member)))
    return lambda value: {key: complete(get(value)) for key, get, complete in members}


def _python_type(kind: Any) -> Any:
    """The type of a value that is not null."""
    if isinstance(kind, GraphQLNonNull):
        return _python_type(kind.of_type)
    if isinstance(kind, GraphQLList):
        return list[_python_type(kind.of_type)]  # type: ignore[misc]
    if isinstance(kind, GraphQLInputObjectType):
        kinds = {name: field.type for name, field in kind.fields.items()}
        return _struct(kinds, to_snake_case, strict=True)
    if isinstance(kind, GraphQLEnumType):
        return Literal[tuple(kind.values)]
    return _SCALARS[kind.name]


def _struct(kinds: dict[str, Any], attribute: Callable[[str], str], *, strict: bool) -> Any:
    fields: list[Any] = [
        (attribute(name), _python_type(kind))
        if isinstance(kind, GraphQLNonNull)
        else (attribute(name), _python_type(kind) | None, None)
        for name, kind in kinds.items()
    ]
    rename = {attribute(name): name for name in kinds}
    return msgspec.defstruct(
        "Input", fields, rename=rename, kw_only=True, forbid_unknown_fields=strict, gc=False
    )
