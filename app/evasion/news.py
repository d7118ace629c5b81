"""Which incidents people hear of, and in what words."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from app.domain.delivery import NEWS_FOR, Message
from app.domain.evasion.evidence import ADVICE
from app.domain.evasion.hours import Ratio
from app.domain.evasion.identities import Identity
from app.domain.evasion.incidents import Incident, IncidentSeverity, Outage, Verdict
from app.domain.servers import Server

_MAX_NAMED = 20
_VERDICTS = {
    Verdict.TOOLING: "a tooling problem",
    Verdict.RETRY_STORM: "a retry storm",
    Verdict.EVASION: "evasion",
    Verdict.SPREAD_EVASION: "evasion spread over new identities",
    Verdict.SECURITY: "a security matter",
}
_RATIOS = {
    Ratio.SESSIONS_PER_RESOLVED_TASK: "sessions per resolved task",
    Ratio.TOOLS_PER_SESSION: "tools per session",
    Ratio.ATTEMPTS_PER_FIRST_ATTEMPT: "attempts per first attempt",
}


def _is_history(ended_at: datetime | None, now: datetime) -> bool:
    return ended_at is not None and now - ended_at > NEWS_FOR


def take_news(
    server: Server, incidents: Iterable[Incident], identities: Mapping[int, Identity], now: datetime
) -> list[Incident]:
    """The incidents to send, worst first, each marked as sent."""
    news = []
    for incident in incidents:
        muted = (identities[incident.identity_id].muted_until or now) > now
        wanted = incident.severity is IncidentSeverity.PAGE or server.detection.send_warnings
        worse = incident.rank > (incident.sent_rank or 0)
        newly_ended = not (incident.open or incident.end_sent)
        due = (worse or newly_ended) and wanted
        if due and not muted and not _is_history(incident.ended_at, now):
            news.append(incident)
        # An open incident that was muted is sent when the mute runs out; an ended one never is.
        if not incident.open or (due and not muted):
            incident.sent_rank = max(incident.rank, incident.sent_rank or 0)
        incident.end_sent |= not incident.open
    return sorted(news, key=lambda one: (not one.open, -one.rank, one.started_at, one.identity_id))


def _when(started_at: datetime, ended_at: datetime | None) -> str:
    start = f"{started_at:%Y-%m-%d %H:%M}"
    return f"from {start} to {ended_at:%Y-%m-%d %H:%M} UTC" if ended_at else f"since {start} UTC"


def incidents_message(
    server: Server, news: Sequence[Incident], identities: Mapping[int, Identity], now: datetime
) -> Message:
    def headline(incident: Incident) -> str:
        ended = "" if incident.open else ", now ended"
        return f"{identities[incident.identity_id].name}: {_VERDICTS[incident.verdict]}{ended}"

    lines = []
    for incident in news[:_MAX_NAMED]:
        ratios = " and ".join(_RATIOS[ratio] for ratio in incident.breached)
        breached = f" Above its baseline in {ratios}." if ratios else ""
        advice = f" {ADVICE[incident.verdict]}" if incident.open else ""
        when = _when(incident.started_at, incident.ended_at)
        lines.append(f"{headline(incident)}, {when}.{breached}{advice}")
    if len(news) > _MAX_NAMED:
        lines.append(f"And {len(news) - _MAX_NAMED:,} more.")
    alone = len(news) == 1
    return Message(
        type="incidents.changed",
        at=now,
        title=f"Incident on {server.name}. {headline(news[0])}"
        if alone
        else f"{len(news):,} incidents on {server.name}",
        lines=lines,
        path=f"/#/servers/{server.id}/incidents" + (f"/{news[0].id}" if alone else ""),
        data={
            "serverId": str(server.id),
            "serverName": server.name,
            "incidents": [
                {
                    "id": str(one.id),
                    "identity": identities[one.identity_id].name,
                    "severity": one.severity.name,
                    "verdict": one.verdict.name,
                    "breached": [ratio.name for ratio in one.breached],
                    "startedAt": one.started_at,
                    "endedAt": one.ended_at,
                }
                for one in news
            ],
        },
    )


def outage_messages(
    server: Server, new: Iterable[Outage], identities: Mapping[int, Identity], now: datetime
) -> list[Message]:
    messages = []
    for outage in new:
        if _is_history(outage.ended_at, now):
            continue
        names = [identities[key].name for key in outage.identity_ids if key in identities]
        more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
        lines = [
            f"{len(names):,} identities are far above their baselines at once, "
            f"{_when(outage.started_at, outage.ended_at)}. Look at the server and its services.",
            f"Identities: {', '.join(names[:_MAX_NAMED])}{more}",
        ]
        data = {
            "outageId": str(outage.id),
            "serverId": str(server.id),
            "serverName": server.name,
            "startedAt": outage.started_at,
            "endedAt": outage.ended_at,
            "identities": names,
        }
        path = f"/#/servers/{server.id}/incidents"
        messages.append(
            Message("outage.started", now, f"Outage on {server.name}", lines, path, data)
        )
    return messages
