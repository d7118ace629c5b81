"""Single calls and sessions."""

from datetime import datetime
from functools import partial
from typing import Annotated

import strawberry

from app.db import raw as stored
from app.domain import raw as domain
from app.domain.calls import Outcome
from app.domain.sequences import Miss
from app.domain.text import storable
from app.schema.arguments import AfterArg, FirstArg, RangeInput, names_filter, resolve_range
from app.schema.context import Info, ServerRoot
from app.schema.describe import arg, field, optional, resolver
from app.schema.paging import Page, connection, paged
from app.schema.scalars import BigInt


@strawberry.type(description="One tool call.")
class Call:
    id: strawberry.ID = field("The same in every list and in the feed; not the sender's own id.")
    tool_name: str = field("The tool that was called.")
    started_at: datetime = field("When it began.")
    duration_ms: float = field("How long it took.")
    outcome: Outcome = field("How it ended.")
    is_empty: bool = field("Whether it ended OK with nothing in the result.")
    response_bytes: int | None = field("The size of its result.")
    session_id: str | None = field("Its session, as the sender named it.")
    client_name: str = field("The calling application.")
    identity: str | None = field("The user or agent.")
    attempt: int | None = field("Which try it said it was.")
    args_fingerprint: str | None = field("Equal for calls whose `argsHash` was equal.")


@strawberry.type(description="A call within its session, judged as the nightly pass would.")
class SessionCall(Call):
    retried: bool = field("Whether the tool's next call retried it.")
    miss: Miss | None = field("Why it was no first-call success; null if it was one.")


@strawberry.input(description="Which calls. All that is given must match; empty is no filter.")
class CallFilter:
    tools: list[str] | None = optional("Only these tools.")
    clients: list[str] | None = optional("Only these clients.")
    outcomes: list[Outcome] | None = optional("Only these outcomes.")
    session_id: str | None = optional("Only this session.")
    identity: str | None = optional("Only this identity.")


CallFilterArg = Annotated[CallFilter | None, arg("Which calls.")]
CallConnection = connection(Call, "A page of calls.")
SessionCallConnection = connection(SessionCall, "A page of one session's calls.")


def call_filter(wanted: CallFilter | None) -> domain.CallFilter:
    wanted = wanted or CallFilter()
    return domain.CallFilter(
        names_filter(wanted.tools),
        names_filter(wanted.clients),
        tuple(wanted.outcomes or ()),
        storable(wanted.session_id or ""),
        storable(wanted.identity or ""),
    )


@strawberry.type(description="The calls that share a session id.")
class Session:
    id: strawberry.ID = field("Its id, unique across servers.")
    session_id: str = field("Its id as the sender named it.")
    started_at: datetime = field("When its earliest call began.")
    last_call_at: datetime = field("When its latest call began.")
    call_count: BigInt = field("Its calls, those that cleanup has deleted included.")
    client_name: str = field("The client of its earliest call.")
    identity: str | None = field("The identity of its earliest call.")

    @resolver("Its calls in order, with retries marked.", graphql_type=SessionCallConnection)
    @staticmethod
    async def calls(
        session: strawberry.Parent[domain.Session],
        info: Info,
        first: FirstArg = 100,
        after: AfterArg = None,
    ) -> Page:
        db = info.context.db
        page = await paged(partial(stored.session_calls, db, session), first, after)
        cut_short = page.nodes and page.page_info.has_next_page
        ahead = await stored.possible_retries(db, session, page.nodes[-1]) if cut_short else []
        domain.mark_retries(page.nodes + ahead)
        return page


SessionConnection = connection(Session, "A page of sessions.")


@strawberry.input(description="Which sessions, by their earliest call.")
class SessionFilter:
    range: RangeInput | None = optional("Only those that began on these days.")
    clients: list[str] | None = optional("Only these clients.")
    identity: str | None = optional("Only this identity.")


@strawberry.type
class RawFields:
    @resolver("Its retained calls, newest first.", graphql_type=CallConnection)
    @staticmethod
    async def calls(
        server: ServerRoot,
        info: Info,
        first: FirstArg = 50,
        after: AfterArg = None,
        filter: CallFilterArg = None,
    ) -> Page:
        read = partial(stored.newest_calls, info.context.db, server.id, call_filter(filter))
        return await paged(read, first, after)

    @resolver("Its sessions, newest first.", graphql_type=SessionConnection)
    @staticmethod
    async def sessions(
        server: ServerRoot,
        info: Info,
        first: FirstArg = 50,
        after: AfterArg = None,
        filter: Annotated[SessionFilter | None, arg("Which sessions.")] = None,
    ) -> Page:
        filter = filter or SessionFilter()
        days = resolve_range(filter.range, info.context.now.date()) if filter.range else None
        wanted = call_filter(CallFilter(clients=filter.clients, identity=filter.identity))
        read = partial(stored.newest_sessions, info.context.db, server.id, wanted, days)
        return await paged(read, first, after)

    @resolver("One session; null if there is none.", graphql_type=Session | None)
    @staticmethod
    async def session(
        server: ServerRoot, info: Info, session_id: Annotated[str, arg("As the sender named it.")]
    ) -> domain.Session | None:
        return await stored.find_session(info.context.db, server.id, session_id)


@strawberry.type(description="Calls that have just been committed.")
class CallFeedEvent:
    calls: list[Call] = field("The calls that match the filter, in the order of their commits.")
    skipped: BigInt = field(
        "Calls, matching or not, that left the feed before this reader got them. "
        "At least 1 if the feed was lost."
    )
    cursor: str = field("Pass it as `after` to resume from here.")
