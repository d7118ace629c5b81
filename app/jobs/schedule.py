"""The cron table and its jobs. The clock starts a job; PostgreSQL says what is due."""

from datetime import date
from typing import Any

from arq import cron, func

from app.db.nightly import pass_days
from app.db.servers import purge_step
from app.domain.clock import utc_now
from app.nightly import last_finished_day, walk_day

JobContext = dict[str, Any]


async def nightly(ctx: JobContext) -> None:
    """One job per server and day, so that workers share them and a failure holds up no other."""
    due = await pass_days(ctx["db"], None, last_finished_day(utc_now()), only_due=True)
    for server_id, day in due:
        await ctx["redis"].enqueue_job("walk", server_id, day.isoformat())
    while await purge_step(ctx["db"]):
        pass


async def walk(ctx: JobContext, server_id: int, day: str) -> None:
    await walk_day(ctx["db"], server_id, date.fromisoformat(day), utc_now())


FUNCTIONS = [func(walk)]


def cron_table() -> list[Any]:
    return [cron(nightly, name="nightly", hour=2, minute=0)]
