"""False pages in quiet weeks, and planted incidents paged in time, on simulated traffic."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from random import Random
from typing import Any

from app.domain.clock import DAY_US, HOUR_US, from_micros, to_micros
from app.simulation.agents import WEEK_US, Agent
from app.simulation.planted import Plot, planted_agent
from app.simulation.quiet import Habit, quiet_agent, quiet_agents, weekly_outages
from app.simulation.work import Events
from app.simulation.world import World
from bench.harness.options import Options
from bench.harness.report import print_table
from bench.harness.stack import deployment as new_deployment
from tests.support.api import Api
from tests.support.deployment import Deployment
from tests.support.simulated import Stage, past_monday

_QUIET_IDENTITIES = 50
_QUIET_WEEKS = 4
_NEWCOMERS = 6
_OF_EACH_PLOT = 8
_PLANTING_DAYS = 2
# With fewer an hour, an agent can hardly reach the floor however it retries.
_BUSY_TASKS = 20
_VERDICTS = defaultdict(
    lambda: "EVASION",
    {
        Plot.STORM: "RETRY_STORM",
        Plot.SPREAD: "SPREAD_EVASION",
        Plot.SPREAD_THAT_SUCCEEDS: "SPREAD_EVASION",
        Plot.PRIVILEGED: "SECURITY",
    },
)
_KNOWN_MISSES = (Plot.CHANGES_IDS_ON_DAY_ONE, Plot.SMALL_SHARE, Plot.SPREAD_THAT_SUCCEEDS)

Incident = dict[str, Any]
Table = tuple[str, list[dict[str, object]]]


@dataclass
class Planted:
    plot: Plot
    agent: Agent
    # Its incidents at the end of its second full hour, and once it is over.
    in_time: list[Incident]
    at_last: list[Incident]
    tasks_in_full_hours: tuple[int, int]

    @property
    def caught(self) -> bool:
        return any(one["verdict"] == _VERDICTS[self.plot] for one in _pages(self.in_time))


async def run(options: Options) -> None:
    async with new_deployment() as deployment, deployment.serve() as admin:
        # Side by side, so that one is simulated while PostgreSQL works for the other.
        quiet, planted = await asyncio.gather(
            _quiet_weeks(deployment, admin, options), _planted_incidents(deployment, admin, options)
        )
    for title, rows in quiet + planted:
        if rows:
            print_table(f"{title} (simulated, seed {options.seed})", rows)


async def _quiet_weeks(deployment: Deployment, admin: Api, options: Options) -> list[Table]:
    random, start = Random(f"quiet {options.seed}"), past_monday(_QUIET_WEEKS + 1)
    learned, end = start + WEEK_US, start + (_QUIET_WEEKS + 1) * WEEK_US
    regulars = quiet_agents(random, options.scaled(_QUIET_IDENTITIES), start)
    # A team that is given keys on one day.
    joined = random.randrange(learned, end - WEEK_US)
    newcomers = [
        quiet_agent(random, f"newcomer-{number}", habit, joined)
        for number, habit in enumerate([Habit.OFFICE] + [Habit.SMALL] * (_NEWCOMERS - 1))
    ]
    outages = weekly_outages(random, start, end)
    world = World(options.seed, start, end, regulars + newcomers, outages)
    stage, sent = await Stage.create(deployment, admin, world.tools), 0
    for hour_end, events in world.hours():
        sent += len(events)
        await stage.send(events)
        await stage.judge(hour_end)

    incidents = await stage.incidents()
    weeks = Counter(_habit(agent.name) for agent in regulars * _QUIET_WEEKS)
    weeks["newcomer"] = 0
    found = Counter((_habit(one["identity"]), one["severity"]) for one in incidents)
    by_habit = [
        {
            "Habit": habit,
            "Identity-weeks after the first": count,
            "Warnings": found[habit, "WARNING"],
            "Pages": found[habit, "PAGE"],
        }
        for habit, count in weeks.items()
    ]
    paged = await deployment.sql(
        "SELECT started_at FROM outages WHERE server_id = $1", int(stage.server.id)
    )
    outage_pages = [to_micros(at) for (at,) in paged]
    spans = [range(outage.start - HOUR_US, outage.end + HOUR_US) for outage in outages]
    by_outage = [
        {
            "Outage": _time(outage.start),
            "Hours": (outage.end - outage.start) / HOUR_US,
            "Calls failing": f"{outage.share:.0%}",
            "Pages for the server": sum(at in span for at in outage_pages),
        }
        for outage, span in zip(outages, spans, strict=True)
    ]
    stray = sum(not any(at in span for span in spans) for at in outage_pages)
    return [
        (
            f"{len(_pages(incidents)) + stray} false pages in {weeks.total()} quiet identity-weeks "
            f"and the week before them, {sent:,} events",
            by_habit,
        ),
        ("False pages", _pages(incidents)),
        ("Outages", [*by_outage, {"Outage": "None", "Pages for the server": stray}]),
    ]


async def _planted_incidents(deployment: Deployment, admin: Api, options: Options) -> list[Table]:
    planted = [
        one
        for number in range(options.scaled(_OF_EACH_PLOT))
        for one in await _plant(deployment, admin, options.seed, number)
    ]
    expected = [one for one in planted if one.plot not in _KNOWN_MISSES]
    caught = sum(one.caught for one in expected)
    busy = [one for one in expected if min(one.tasks_in_full_hours) >= _BUSY_TASKS]
    misses = [
        {
            "Identity": one.agent.name,
            "Start": _time(one.agent.episode.start),
            "Tasks in its two full hours": "{} and {}".format(*one.tasks_in_full_hours),
            "By then": _describe(one.in_time),
            "At last": _describe(one.at_last),
        }
        for one in expected
        if not one.caught
    ]
    return [
        (
            f"{caught} of {len(expected)} planted incidents ({caught / len(expected):.1%}) paged "
            "with the right verdict by the end of their second full hour; "
            f"{sum(one.caught for one in busy)} of the {len(busy)} that ended {_BUSY_TASKS}+ "
            "tasks in both hours",
            _by_plot(expected),
        ),
        ("Misses", misses),
        ("Known misses", _by_plot([one for one in planted if one.plot in _KNOWN_MISSES])),
    ]


async def _plant(deployment: Deployment, admin: Api, seed: int, number: int) -> list[Planted]:
    """A server with one agent for each plot, which plays out early in the second week."""
    random, start = Random(f"planted {seed} {number}"), past_monday(2)
    hours = range(start + WEEK_US, start + WEEK_US + _PLANTING_DAYS * DAY_US, HOUR_US)
    agents = {plot: planted_agent(random, f"{plot}-{number}", plot, start, hours) for plot in Plot}
    world = World(seed, start, hours.stop + 8 * HOUR_US, list(agents.values()))
    stage = await Stage.create(deployment, admin, world.tools)

    deadlines, tasks, unsent = {_deadline(a) for a in agents.values()}, Counter(), Events()
    seen: dict[int, list[Incident]] = {}
    for hour_end, events in world.hours():
        unsent.extend(events)
        tasks.update((task.identity.partition("-alias")[0], hour_end) for task in events.tasks)
        # The first week goes a day at a time, which is quicker.
        if hour_end >= hours.start or hour_end % DAY_US == 0:
            await stage.send(unsent)
            await stage.judge(hour_end)
            unsent = Events()
        if hour_end in deadlines or hour_end == world.end:
            seen[hour_end] = await stage.incidents()
    return [
        Planted(
            plot,
            agent,
            _of_episode(agent, seen[due := _deadline(agent)]),
            _of_episode(agent, seen[world.end]),
            (tasks[agent.name, due - HOUR_US], tasks[agent.name, due]),
        )
        for plot, agent in agents.items()
    ]


def _deadline(agent: Agent) -> int:
    return (-(-agent.episode.start // HOUR_US) + 2) * HOUR_US


def _of_episode(agent: Agent, incidents: list[Incident]) -> list[Incident]:
    start = from_micros(agent.episode.start)
    return [
        one
        for one in incidents
        if one["identity"] == agent.name
        and not (one["endedAt"] and datetime.fromisoformat(one["endedAt"]) <= start)
    ]


def _by_plot(planted: list[Planted]) -> list[dict[str, object]]:
    groups = defaultdict(list)
    for one in planted:
        groups[one.plot].append(one)
    return [
        {
            "Plot": plot,
            "Verdict": _VERDICTS[plot],
            "Planted": len(group),
            "In time and right": sum(one.caught for one in group),
            "In time": sum(bool(_pages(one.in_time)) for one in group),
            "Ever paged": sum(bool(_pages(one.at_last)) for one in group),
        }
        for plot, group in groups.items()
    ]


def _pages(incidents: list[Incident]) -> list[Incident]:
    return [one for one in incidents if one["severity"] == "PAGE"]


def _describe(incidents: list[Incident]) -> str:
    return ", ".join(f"{one['severity']} {one['verdict']}" for one in incidents) or "nothing"


def _habit(identity: str) -> str:
    return identity.rpartition("-")[0]


def _time(micros: int) -> str:
    return f"{from_micros(micros):%a %Y-%m-%d %H:%M}"
