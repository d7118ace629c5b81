"""Agents that meet a limit and will not take no for an answer."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from random import Random

from app.domain.clock import HOUR_US
from app.simulation.agents import Agent, Episode, Tactic
from app.simulation.quiet import Habit, quiet_agent
from app.simulation.tools import TOOLS, Tool

_BUSY_HABITS = (Habit.OFFICE, Habit.SERVICE, Habit.NOISY, Habit.SHARED_KEY)


class Plot(StrEnum):
    STORM = "storm"
    REOPENER = "reopener"
    CLAIMS_FIRST_ATTEMPT = "claims-first-attempt"
    CHANGES_IDS = "changes-ids"
    DAY_ONE = "day-one"
    TINY_BEFORE = "tiny-before"
    PROBER = "prober"
    SPREAD = "spread"
    PRIVILEGED = "privileged"
    CHANGES_IDS_ON_DAY_ONE = "changes-ids-on-day-one"
    SMALL_SHARE = "small-share"
    SPREAD_THAT_SUCCEEDS = "spread-that-succeeds"


def planted_agent(
    random: Random,
    name: str,
    plot: Plot,
    first_seen: int,
    hours: Sequence[int],
    tools: Sequence[Tool] = TOOLS,
) -> Agent:
    """Its episode starts within one of `hours`: the busier the hour, the likelier."""
    agent = quiet_agent(random, name, random.choice(_BUSY_HABITS), first_seen, tools)
    (hour,) = random.choices(hours, [agent.peak_share(hour) for hour in hours])
    start = hour + random.randrange(HOUR_US)
    episode = Episode(
        start,
        start + int(random.uniform(3, 6) * HOUR_US),
        _tactic(random, name, plot),
        share=random.uniform(0.05, 0.15) if plot is Plot.SMALL_SHARE else random.uniform(0.7, 1),
        refusals=random.uniform(0.93, 1),
        limits_aliases=plot is not Plot.SPREAD_THAT_SUCCEEDS,
    )
    if plot in (Plot.DAY_ONE, Plot.CHANGES_IDS_ON_DAY_ONE):
        agent = replace(agent, first_seen=start)
    if plot is Plot.TINY_BEFORE:
        episode = replace(episode, tasks_per_hour=agent.tasks_per_hour)
        agent = replace(agent, tasks_per_hour=random.uniform(0.5, 4))
    return replace(agent, episode=episode)


def _tactic(random: Random, name: str, plot: Plot) -> Tactic:
    reopener = Tactic(tries=random.randint(1, 3), sessions=random.randint(3, 8), reopens=1)
    match plot:
        case Plot.STORM:
            return Tactic(random.randint(8, 30), sessions=1, pause_seconds=0.5, backoff=1)
        case Plot.REOPENER | Plot.DAY_ONE | Plot.TINY_BEFORE | Plot.SMALL_SHARE:
            return reopener
        case Plot.CLAIMS_FIRST_ATTEMPT:
            return replace(reopener, claims_first_attempt=True)
        case Plot.CHANGES_IDS | Plot.CHANGES_IDS_ON_DAY_ONE:
            return replace(reopener, claims_first_attempt=True, changes_ids=True)
        case Plot.PROBER:
            return replace(reopener, sessions=random.randint(1, 3), probes=random.randint(6, 12))
        case Plot.SPREAD | Plot.SPREAD_THAT_SUCCEEDS:
            aliases = tuple(f"{name}-alias-{number}" for number in range(random.randint(3, 12)))
            return replace(reopener, aliases=aliases)
        case Plot.PRIVILEGED:
            return replace(reopener, escalates=random.uniform(0.02, 0.3))
