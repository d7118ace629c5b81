"""The jobs and their runs."""

from datetime import date, datetime
from typing import Annotated

import strawberry

from app.db.job_runs import latest_runs
from app.domain import jobs as domain
from app.domain.clock import HOUR
from app.domain.jobs import JobName
from app.schedule import table
from app.schema.arguments import FirstArg, page_size
from app.schema.context import Info
from app.schema.describe import arg, field, publish_enum, resolver
from app.schema.scalars import BigInt

_GRACE = HOUR

publish_enum(
    JobName,
    "A scheduled job.",
    NIGHTLY="Retries, first-call success and tool pairs. It counts days.",
    ALERTS="Alert rules. It counts each rule's days.",
    CLEANUP="Raw events past retention. It counts events.",
    IDENTITIES="Identities' hours, baselines and incidents. It counts hours.",
)

Root = strawberry.Parent[table.Job]


@strawberry.type(description="A job's start, or a piece of its work. Kept for 30 days.")
class JobRun:
    id: strawberry.ID = field("Its id.")
    server_id: strawberry.ID | None = field("The server worked on; null for the job's start.")
    day: date | None = field("The day worked on, for the nightly pass.")
    started_at: datetime = field("When it began.")
    duration_ms: float = field("How long it took.")
    items: BigInt = field("How much it did; for a start, how many pieces it found due.")
    error: str | None = field("Why it failed. The work stays due, and is tried again.")


@strawberry.type(description="A scheduled job, as far as the key may see its servers.")
class Job:
    name: JobName = field("Which job.")

    @resolver("When it starts, in words.")
    @staticmethod
    def schedule(job: Root) -> str:
        return str(job.timing)

    @resolver("When it next starts.")
    @staticmethod
    def next_run_at(job: Root, info: Info) -> datetime:
        return job.timing.next(info.context.now)

    @resolver("The pieces of work that a worker would take now.")
    @staticmethod
    async def due(job: Root, info: Info) -> int:
        context = info.context
        units = await job.due(context.db, job.timing.last(context.now))
        return sum(context.key.sees(unit.server_id) for unit in units)

    @resolver("Whether work is undone an hour after it should have begun. Is a worker running?")
    @staticmethod
    async def overdue(job: Root, info: Info) -> bool:
        context = info.context
        units = await job.missed(context.db, job.timing.last(context.now - _GRACE))
        return any(context.key.sees(unit.server_id) for unit in units)

    @resolver("Its latest runs, newest first.", graphql_type=list[JobRun])
    @staticmethod
    async def runs(
        job: Root,
        info: Info,
        first: FirstArg = 20,
        only_failed: Annotated[bool, arg("List only those with an error.")] = False,
    ) -> list[domain.JobRun]:
        context, first = info.context, page_size(first)
        return await latest_runs(
            context.db, job.name, context.key.server_id, first, only_failed=only_failed
        )
