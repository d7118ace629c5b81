"""An alert as a message: what crossed, by how much, on how many calls, and where to look."""

from urllib.parse import urlencode

from app.domain.alerts import Alert, AlertState
from app.domain.delivery import Message
from app.domain.insights import usd
from app.domain.metrics import CATALOGUE, Unit
from app.domain.servers import Server


def _show(value: float, unit: Unit) -> str:
    if unit is Unit.USD:
        return usd(value)
    if unit is Unit.FRACTION:
        return f"{round(value * 100, 2):g}%"
    number = f"{value:,.1f}".removesuffix(".0")
    return number + {Unit.MILLISECONDS: " ms", Unit.BYTES: " bytes"}.get(unit, "")


def summary(alert: Alert) -> str:
    condition = alert.condition
    info = CATALOGUE[condition.metric]
    side = condition.comparator.lower()
    if alert.state is AlertState.FIRING:
        gap = _show(abs(alert.value - condition.threshold), info.unit).replace("%", " points")
        verdict = f"{gap} {side} the threshold of {_show(condition.threshold, info.unit)}"
    else:
        verdict = f"no longer {side} {_show(condition.recovery_line, info.unit)}"
    noun = "call" if alert.calls == 1 else "calls"
    calls = f"{alert.calls:,} {'judged ' if info.nightly else ''}{noun}"
    value = _show(alert.value, info.unit)
    return f"{info.label} was {value} on {alert.day} (UTC), {verdict}, over {calls}."


def alert_message(server: Server, alert: Alert) -> Message:
    condition = alert.condition
    scope = {"tool": condition.tool_name, "client": condition.client_name}
    scope = {dimension: name for dimension, name in scope.items() if name}
    view = urlencode({"from": alert.day, "to": alert.day} | scope)
    return Message(
        type=f"alert.{alert.state.lower()}",
        at=alert.created_at,
        title=f"{alert.state.capitalize()} on {server.name}: {alert.rule_name}",
        lines=[summary(alert), *(f"{part.capitalize()}: {name}" for part, name in scope.items())],
        path=f"/#/servers/{server.id}/overview?{view}",
        data={
            "alertId": str(alert.id),
            "serverId": str(server.id),
            "serverName": server.name,
            "ruleName": alert.rule_name,
            "state": alert.state,
            "day": alert.day.isoformat(),
            "metric": condition.metric,
            "comparator": condition.comparator,
            "threshold": condition.threshold,
            "recoverAt": condition.recovery_line,
            "value": alert.value,
            "calls": alert.calls,
            "toolName": condition.tool_name,
            "clientName": condition.client_name,
        },
    )
