"""The data-quality report."""

import asyncio
from datetime import date

import strawberry

from app.db.nightly import pass_days
from app.db.quality import day_facts, note_counts
from app.domain import quality as domain
from app.domain.calls import UNKNOWN_CLIENT
from app.domain.metrics import Metric
from app.domain.notes import RejectionReason
from app.domain.quality import FindingKind
from app.nightly import last_finished_day
from app.schema.describe import field, publish_enum
from app.schema.scalars import BigInt
from app.schema.view import View

publish_enum(
    FindingKind,
    "What the telemetry lacks.",
    NO_SESSION="Calls have no session id.",
    NO_ARGS_HASH="Calls have no argument hash.",
    NO_SIZE="Calls have no result size.",
    NO_CLIENT="Calls have no client name.",
    NO_IDENTITY="Calls have no identity.",
    ONE_CALL_SESSIONS="Nearly every session holds one call.",
    ENDLESS_SESSION="A session has lasted a day or more. The count is its whole days.",
    DOMINANT_SESSION="One session carries nearly all calls.",
    ONE_IDENTITY="All calls share one identity.",
    NO_TASKS="Calls have identities, and no task was reported.",
    UNSURE_OUTCOMES="The source cannot tell failures apart, or every failure from success.",
    WRONG_SERVER_KIND="The only tool spans were those that a server of the other kind counts.",
    DAYS_DUE="Days await the nightly pass.",
    REJECTED_ITEMS="Ingest rejected items.",
    FOLDED_TOOLS="Tool names past the limit count as `(other)`.",
    FOLDED_CLIENTS="Client names past the limit count as `(other)`.",
)


@strawberry.type(description="One gap in the telemetry.")
class Finding:
    kind: FindingKind = field("What is lacking.")
    count: BigInt = field("How many calls, sessions, items or days it concerns.")
    share: float | None = field("Their fraction of all, where there is a whole.")
    message: str = field("What it does to the figures, and what to send instead.")
    affects: list[Metric] = field("The figures that it blanks or weakens.")


@strawberry.type(description="Items that ingest rejected for one reason.")
class RejectionCount:
    reason: RejectionReason = field("Why.")
    count: BigInt = field("How many.")


@strawberry.type(description="What the telemetry of a range lacks.")
class DataQuality:
    calls: BigInt = field("The calls in the range.")
    findings: list[Finding] = field("Empty when nothing is lacking.")
    rejections: list[RejectionCount] = field("Items that were sent on these days and rejected.")
    due_days: list[date] = field("Finished days that await the nightly pass.")


async def data_quality(view: View) -> domain.DataQuality:
    db, server_id, days = view.context.db, view.server.id, view.scope.days
    last = min(days.last, last_finished_day(view.context.now))
    totals, unknown, facts, notes, due = await asyncio.gather(
        view.totals(),
        view.narrow("client", UNKNOWN_CLIENT).totals(),
        day_facts(db, server_id, days),
        note_counts(db, server_id, days),
        pass_days(db, days.first, last, only_due=True, server_id=server_id),
    )
    return domain.DataQuality(totals.counts, unknown.calls, facts, notes, [day for _, day in due])
