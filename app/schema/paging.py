"""Pages and their cursors. A cursor is a place in an order, so new rows never shift a page."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import strawberry

from app.domain.errors import BadInput
from app.schema.arguments import page_size
from app.schema.describe import field

_Micros = Annotated[int, msgspec.Meta(ge=0, le=2**56)]
_TieBreaker = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**62)]
RowId = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
TIMED_ROW = tuple[_Micros, RowId]
TIMED_PLACE = tuple[_Micros, _TieBreaker]


@strawberry.type(description="Where a page ends.")
class PageInfo:
    has_next_page: bool = field("Whether more follow.")
    end_cursor: str | None = field("Pass it as `after` for the next page; null if this is empty.")


@dataclass(frozen=True)
class Page:
    nodes: list[Any]
    page_info: PageInfo


def connection(node: Any, description: str) -> Any:
    """The GraphQL type of a Page of `node`."""
    members = {
        "__annotations__": {"nodes": list[node], "page_info": PageInfo},
        "nodes": field("This page's items."),
        "page_info": field("Where it ends."),
    }
    return strawberry.type(type(f"{node.__name__}Connection", (), members), description=description)


async def paged(
    read: Callable[[Any, int], Awaitable[Sequence[Any]]],
    first: int,
    after: str | None,
    place_type: Any = TIMED_PLACE,
) -> Page:
    """`read(place, limit)` gives the nodes past a place, each with a `place` of its own."""
    first = page_size(first)
    try:
        place = msgspec.msgpack.decode(urlsafe_b64decode(after), type=place_type) if after else None
    except ValueError:
        raise BadInput("after is not an endCursor of this list.", "after") from None
    found = await read(place, first + 1)
    nodes = list(found[:first])
    cursor = urlsafe_b64encode(msgspec.msgpack.encode(nodes[-1].place)).decode() if nodes else None
    return Page(nodes, PageInfo(has_next_page=len(found) > first, end_cursor=cursor))
