"""Watching the jobs, and running days again."""

from datetime import date
from typing import Annotated

import strawberry

from app.db.nightly import make_due
from app.db.redis import request_sweep
from app.domain.ranges import DayRange
from app.nightly import require_finished
from app.resolvers.lookup import ServerIdArg, managed_server
from app.schedule import table
from app.schema.context import Info
from app.schema.describe import arg, resolver
from app.schema.jobs import Job


@strawberry.type
class JobQueries:
    @resolver("Every scheduled job.", graphql_type=list[Job])
    def jobs(self, info: Info) -> list[table.Job]:
        info.context.require_reader()
        return list(table.JOBS.values())


@strawberry.type
class JobMutations:
    @resolver(
        "Have a worker walk these days again, and list those now due: sealed days and days before "
        "the earliest call are left out. Needs an admin key."
    )
    async def rerun_nightly(
        self,
        info: Info,
        server_id: ServerIdArg,
        first: Annotated[date, arg("The first day.", "from")],
        last: Annotated[date, arg("The last day, which must be over.", "to")],
    ) -> list[date]:
        context = info.context
        server = await managed_server(context, server_id)
        days = DayRange.resolve(first, last, None, context.now.date())
        require_finished(days.last, context.now)
        due = await make_due(context.db, server.id, days)
        await request_sweep(context.services.redis)
        return due
