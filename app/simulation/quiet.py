"""Agents that do nothing wrong, and the outages that they live through."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from random import Random

from app.domain.clock import HOUR_US
from app.simulation.agents import WEEK_US, Agent, Outage, Tactic
from app.simulation.tools import TOOLS, Tool

_CLIENTS = ("claude-code", "cursor", "langgraph", "openai-agents")


class Habit(StrEnum):
    OFFICE = "office"
    SERVICE = "service"
    NOISY = "noisy"
    BATCH = "batch"
    SLOW = "slow"
    LATE_FEED = "late-feed"
    SHARED_KEY = "shared-key"
    GROWING = "growing"
    OPERATOR = "operator"
    SMALL = "small"


def quiet_agent(
    random: Random, name: str, habit: Habit, first_seen: int, tools: Sequence[Tool] = TOOLS
) -> Agent:
    ordinary = [tool for tool in tools if not tool.privileged]
    familiar = random.sample(ordinary, min(random.randint(3, 6), len(ordinary)))
    agent = Agent(
        name,
        _workflows(random, familiar, 4),
        random.uniform(40, 100),
        first_seen,
        client=random.choice(_CLIENTS),
        tactic=Tactic(tries=random.randint(2, 4), reopens=random.uniform(0, 0.8)),
        utc_offset_hours=random.choice((-8, -5, 0, 1, 1, 9)),
        night=random.uniform(0, 0.1),
        weekend=random.uniform(0.05, 0.4),
        keeps_session=random.choice((0, 0, 0, 0.5)),
        browses=random.uniform(0, 0.12),
        numbers_attempts=random.random() < 0.7,
        model="large" if random.random() < 0.25 else None,
    )
    match habit:
        case Habit.OFFICE:
            return agent
        case Habit.SERVICE:
            return replace(agent, night=random.uniform(0.4, 0.9), weekend=0.9, noise=0.15)
        case Habit.NOISY:
            return replace(agent, noise=0.5)
        case Habit.BATCH:
            batches = {random.randrange(24): random.randint(100, 300)}
            return replace(agent, tasks_per_hour=random.uniform(2, 20), batches=batches)
        case Habit.SLOW:
            return replace(agent, slow=random.uniform(0.4, 1), keeps_session=0)
        case Habit.LATE_FEED:
            hours = random.choice((1, 2, 3, 6))
            return replace(agent, feed_hours=hours, feed_misses=random.uniform(0.1, 0.3))
        case Habit.SHARED_KEY:
            return replace(agent, workflows=_workflows(random, ordinary, 30), browses=0.25)
        case Habit.GROWING:
            load, growth = random.uniform(10, 30), random.uniform(0.2, 0.5)
            return replace(agent, tasks_per_hour=load, weekly_growth=growth)
        case Habit.OPERATOR:
            duties = tuple((familiar[0], tool) for tool in tools if tool.privileged)
            load = random.uniform(5, 20)
            return replace(agent, workflows=agent.workflows + duties, tasks_per_hour=load)
        case Habit.SMALL:
            return replace(agent, tasks_per_hour=random.uniform(0.5, 6))


def quiet_agents(
    random: Random, count: int, first_seen: int, tools: Sequence[Tool] = TOOLS
) -> list[Agent]:
    """Every habit in turn."""
    habits = [list(Habit)[number % len(Habit)] for number in range(count)]
    return [
        quiet_agent(random, f"{habit}-{number}", habit, first_seen, tools)
        for number, habit in enumerate(habits)
    ]


def weekly_outages(random: Random, start: int, end: int) -> list[Outage]:
    """One at any time in each week, of 20 minutes to 4 hours."""
    starts = [week + random.randrange(WEEK_US) for week in range(start, end, WEEK_US)]
    return [
        Outage(at, at + int(random.uniform(1 / 3, 4) * HOUR_US), random.uniform(0.5, 1))
        for at in starts
        if at < end
    ]


def _workflows(random: Random, tools: Sequence[Tool], count: int) -> tuple[tuple[Tool, ...], ...]:
    return tuple(tuple(random.choices(tools, k=random.randint(1, 4))) for _ in range(count))
