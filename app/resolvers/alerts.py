"""Managing alert rules, and following alerts."""

from collections.abc import AsyncGenerator
from functools import partial
from typing import Annotated

import strawberry

from app.alerts import rules
from app.db.alerts import alerts_since
from app.db.channels import require_channels
from app.domain import alerts as domain
from app.resolvers.lookup import ServerIdArg, managed_server, readable_server
from app.resolvers.subscriptions import guarded, polled
from app.schema.alerts import Alert, AlertRule, AlertRuleInput, RuleArg
from app.schema.context import Context, Info
from app.schema.describe import arg, resolver, subscription
from app.schema.scalars import row_id

RuleIdArg = Annotated[strawberry.ID, arg("The rule's id.")]


async def _draft(context: Context, rule: AlertRuleInput) -> domain.RuleDraft:
    draft = rule.draft()
    await require_channels(context.db, draft.channel_ids, "channelIds")
    return draft


@strawberry.type
class AlertMutations:
    @resolver("Add a rule. It starts with yesterday. Needs an admin key.", graphql_type=AlertRule)
    async def create_alert_rule(
        self, info: Info, server_id: ServerIdArg, input: RuleArg
    ) -> domain.Rule:
        context = info.context
        server = await managed_server(context, server_id)
        return await rules.create_rule(
            context.db, server.id, await _draft(context, input), context.now
        )

    @resolver(
        "Replace a rule for the days to come. With another metric, comparator or scope it stops "
        "firing. Needs an admin key.",
        graphql_type=AlertRule,
    )
    async def update_alert_rule(self, info: Info, id: RuleIdArg, input: RuleArg) -> domain.Rule:
        context = info.context
        context.require_admin()
        return await rules.edit_rule(context.db, row_id(id), await _draft(context, input))

    @resolver(
        "Pause a rule, or resume it from yesterday. Needs an admin key.", graphql_type=AlertRule
    )
    async def pause_alert_rule(
        self, info: Info, id: RuleIdArg, paused: Annotated[bool, arg("False resumes it.")] = True
    ) -> domain.Rule:
        context = info.context
        context.require_admin()
        return await rules.pause_rule(context.db, row_id(id), paused, context.now)

    @resolver("Delete a rule, keeping its alerts, and return its id. Needs an admin key.")
    async def delete_alert_rule(self, info: Info, id: RuleIdArg) -> strawberry.ID:
        info.context.require_admin()
        await rules.delete_rule(info.context.db, row_id(id))
        return id


@strawberry.type
class AlertSubscriptions:
    @subscription("Each alert as it is recorded.", Alert)
    async def alert_feed(self, info: Info, server_id: ServerIdArg) -> AsyncGenerator[domain.Alert]:
        context = info.context
        server = await readable_server(context, server_id)
        return guarded(context, polled(partial(alerts_since, context.db, server.id)))
