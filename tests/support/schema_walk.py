"""Operations that select all that a root field leads to, built from the schema alone."""

from graphql import (
    build_schema,
    get_named_type,
    get_nullable_type,
    is_enum_type,
    is_input_object_type,
    is_leaf_type,
    is_list_type,
    is_required_argument,
)

from app.resolvers.root import schema
from tests.support.calls import day, instant

SCHEMA = build_schema(str(schema))
ROOTS = {
    f"{root.name}.{name}": field
    for root in (SCHEMA.query_type, SCHEMA.mutation_type, SCHEMA.subscription_type)
    for name, field in root.fields.items()
}
_SCALARS = {"String": '"text"', "Int": "1", "BigInt": "1", "Float": "0.5", "Boolean": "false"}


def operation(root, given):
    """`given` holds literals, by `name` or `field.name`. Other required values come from types."""
    kind, name = root.split(".")
    return f"{kind.lower()} {{ {_selection(name, ROOTS[root], given, ())} }}"


def types_behind(roots):
    """The names of the object types that these root fields lead to."""
    found, pending = set(), [ROOTS[root] for root in roots]
    for field in pending:
        kind = get_named_type(field.type)
        if not is_leaf_type(kind) and kind.name not in found:
            found.add(kind.name)
            pending += kind.fields.values()
    return found


def types_in(answer):
    if isinstance(answer, dict):
        return {answer.get("__typename"), *types_in(list(answer.values()))} - {None}
    return set().union(*map(types_in, answer)) if isinstance(answer, list) else set()


def _selection(name, field, given, path):
    arguments = _arguments(name, field.args, given)
    head, kind = f"{name}({arguments})" if arguments else name, get_named_type(field.type)
    if is_leaf_type(kind):
        return head
    members = {} if kind in path else kind.fields
    inner = (_selection(*member, given, (*path, kind)) for member in members.items())
    return f"{head} {{ __typename {' '.join(inner)} }}"


def _arguments(owner, declared, given):
    literals = {}
    for name, argument in declared.items():
        if known := given.get(f"{owner}.{name}", given.get(name)):
            literals[name] = known
        elif is_required_argument(argument):
            literals[name] = _literal(argument.type, given)
    return ", ".join(f"{name}: {literal}" for name, literal in literals.items())


def _literal(kind, given):
    kind = get_nullable_type(kind)
    if is_list_type(kind):
        return f"[{_literal(kind.of_type, given)}]"
    if is_input_object_type(kind):
        return f"{{{_arguments(kind.name, kind.fields, given)}}}"
    if is_enum_type(kind):
        return next(iter(kind.values))
    times = {"Date": f'"{day(2)}"', "DateTime": f'"{instant(2).isoformat()}"'}
    return (_SCALARS | times)[kind.name]
