"""Alert rules and alerts."""

from dataclasses import replace
from datetime import date, datetime
from functools import partial
from typing import Annotated

import strawberry

from app.alerts.evaluation import preview_rule
from app.alerts.wording import summary
from app.db import alerts as stored
from app.domain import alerts as domain
from app.domain.alerts import AlertState, Comparator
from app.domain.metrics import Metric
from app.nightly import last_finished_day
from app.schema.arguments import AfterArg, FirstArg, RangeArg, resolve_range
from app.schema.context import Info, ServerRoot
from app.schema.describe import arg, field, optional, publish_enum, resolver
from app.schema.paging import Page, RowId, connection, paged
from app.schema.scalars import BigInt, row_id

publish_enum(
    Comparator,
    "Which side of the threshold fires. Equal does not.",
    ABOVE="Fires over it.",
    BELOW="Fires under it.",
)
publish_enum(AlertState, "What an alert records.", FIRING="A crossing.", RESOLVED="A recovery.")

_RECOVER_AT = "The value at or beyond which it resolves; the threshold if null."
_MIN_CALLS = "Days with fewer calls (judged ones, for nightly metrics) are skipped."
_CHANNELS = "Where it is sent; the server's channels if empty."


@strawberry.input(description="A rule: one metric of each UTC day against a threshold.")
class AlertRuleInput:
    name: str = field("What people will read.")
    metric: Metric = field("The figure to judge.")
    comparator: Comparator = field("Which side fires.")
    threshold: float = field("In the metric's unit: a rate is a fraction.")
    recover_at: float | None = optional(_RECOVER_AT)
    tool_name: str | None = optional("Judge only this tool.")
    client_name: str | None = optional("Judge only this client.")
    min_calls: int = field(_MIN_CALLS, default=20)
    channel_ids: list[strawberry.ID] | None = optional(_CHANNELS)

    def draft(self) -> domain.RuleDraft:
        given = vars(self).copy()
        name, channel_ids = given.pop("name"), given.pop("channel_ids") or ()
        ids = sorted(set(map(row_id, channel_ids)))
        return domain.checked_draft(domain.RuleDraft(name, domain.Condition(**given), ids))


RuleArg = Annotated[AlertRuleInput, arg("The whole rule.")]


@strawberry.type
class _Condition:
    metric: Metric = field("The figure judged.")
    comparator: Comparator = field("Which side fires.")
    threshold: float = field("The line that fires.")
    recover_at: float | None = field(_RECOVER_AT)
    tool_name: str | None = field("The tool that it is narrowed to.")
    client_name: str | None = field("The client that it is narrowed to.")
    min_calls: int = field(_MIN_CALLS)


@strawberry.type(description="A rule that judges each UTC day once, in order.")
class AlertRule(_Condition):
    id: strawberry.ID = field("Its id.")
    name: str = field("Its name.")
    firing: bool = field("Whether it has crossed and not yet recovered.")
    paused: bool = field("Whether it is judging nothing.")
    channel_ids: list[strawberry.ID] = field(_CHANNELS)
    next_day: date = field("The first day that it has not judged.")
    created_at: datetime = field("When it was created.")


@strawberry.type(description="A change of a rule's state, with the rule as it then stood.")
class Alert(_Condition):
    id: strawberry.ID = field("Its id.")
    rule_id: strawberry.ID | None = field("Its rule; null once that is deleted.")
    rule_name: str = field("Its rule's name.")
    state: AlertState = field("A crossing or a recovery.")
    day: date = field("The day that was judged.")
    value: float = field("The metric on that day.")
    calls: BigInt = field("The calls behind the value.")
    created_at: datetime = field("When it was recorded.")

    @resolver("What happened, in a sentence.")
    @staticmethod
    def message(alert: strawberry.Parent[domain.Alert]) -> str:
        return summary(alert)


@strawberry.type(description="What a draft rule makes of one past day.")
class PreviewDay:
    day: date = field("The day.")
    value: float | None = field("The metric on that day.")
    calls: BigInt = field("The calls behind the value.")
    skipped: bool = field("Whether it had too few calls, or no value.")
    firing: bool = field("Whether the rule would be firing after it.")
    alert: AlertState | None = field("The alert that it would have recorded.")


AlertConnection = connection(Alert, "A page of alerts.")


@strawberry.type
class AlertFields:
    @resolver("Its alert rules, oldest first.", graphql_type=list[AlertRule])
    @staticmethod
    async def alert_rules(server: ServerRoot, info: Info) -> list[domain.Rule]:
        return await stored.list_rules(info.context.db, server.id)

    @resolver("Its alerts, latest day first.", graphql_type=AlertConnection)
    @staticmethod
    async def alerts(
        server: ServerRoot, info: Info, first: FirstArg = 50, after: AfterArg = None
    ) -> Page:
        read = partial(stored.newest_alerts, info.context.db, server.id)
        return await paged(read, first, after, tuple[date, RowId])

    @resolver(
        "How a draft rule would have judged past days, up to the first that awaits the pass.",
        graphql_type=list[PreviewDay],
    )
    @staticmethod
    async def preview_alert_rule(
        server: ServerRoot, info: Info, input: RuleArg, range: RangeArg = None
    ) -> list[domain.JudgedDay]:
        now = info.context.now
        days = resolve_range(range, now.date())
        finished = replace(days, last=min(days.last, last_finished_day(now)))
        return await preview_rule(info.context.db, server, input.draft().condition, finished)
