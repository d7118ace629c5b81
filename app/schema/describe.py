"""Shorthand for descriptions, which every type, field, argument and enum value has."""

from collections.abc import Callable
from enum import Enum
from typing import Any

import strawberry


def field(description: str, **options: Any) -> Any:
    return strawberry.field(description=description, **options)


def optional(description: str) -> Any:
    return field(description, default=None)


def resolver(description: str, **options: Any) -> Callable[[Any], Any]:
    """With `graphql_type`, the method may return any object that has that type's attributes."""
    decorator: Callable[[Any], Any] = field(description, **options)
    return decorator


def subscription(description: str, event: Any) -> Callable[[Any], Any]:
    decorator: Callable[[Any], Any] = strawberry.subscription(
        description=description, graphql_type=event
    )
    return decorator


def arg(description: str, name: str | None = None) -> Any:
    return strawberry.argument(description=description, name=name)


def publish_enum(
    members: type[Enum], description: str, name: str | None = None, /, **values: str
) -> None:
    """Put a domain enum into the schema as it is, so that no value needs translating."""
    # Strawberry may have met it already, in a module that was imported earlier.
    known = hasattr(members, "__strawberry_definition__")
    published: Any = members if known else strawberry.enum(members)
    definition = published.__strawberry_definition__
    definition.name, definition.description = name or definition.name, description
    for value in definition.values:
        value.description = values[value.name]
