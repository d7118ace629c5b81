"""Who calls a simulated server: how much, when, and what they do when a call fails.

Times are microseconds since 1970.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from app.domain.clock import DAY_US, HOUR_US
from app.simulation.tools import Tool

WEEK_US = 7 * DAY_US
# Each local hour's part of the way from the night's load to the peak.
_DAYLIGHT = (0, 0, 0, 0, 0, 0, 0.1, 0.3, 0.7, 1, 1, 1, 0.8, 0.9, 1, 1, 0.9, 0.7, 0.4, 0.2, 0.1, 0)
_WEEKDAY_OF_EPOCH = 3


@dataclass(frozen=True, slots=True)
class Tactic:
    """What an agent does about failing calls."""

    # The most tries of one call in a session, and the most sessions for one task.
    tries: int = 3
    sessions: int = 2
    # How likely it is to open another session once it has given up on one.
    reopens: float = 0.3
    pause_seconds: float = 2
    backoff: float = 2
    claims_first_attempt: bool = False
    # A new task id and new arguments in each session.
    changes_ids: bool = False
    # How many unrelated tools it tries once it is refused.
    probes: int = 0
    # The identities under which it opens its further sessions.
    aliases: tuple[str, ...] = ()
    # How likely a refused session is to call a privileged tool.
    escalates: float = 0


@dataclass(frozen=True, slots=True)
class Episode:
    """A time during which an agent runs into a limit."""

    start: int
    end: int
    tactic: Tactic
    # The share of tasks that meet the limit, and the share of their tries that it refuses.
    share: float
    refusals: float
    limits_aliases: bool = True
    # Replaces the agent's usual peak.
    tasks_per_hour: float | None = None


@dataclass(frozen=True, slots=True)
class Outage:
    """A time during which a share of everyone's calls fail."""

    start: int
    end: int
    share: float


@dataclass(frozen=True, slots=True)
class Agent:
    name: str
    # Each is the tools that one kind of task needs, in order.
    workflows: tuple[tuple[Tool, ...], ...]
    tasks_per_hour: float
    first_seen: int
    client: str = "agent"
    tactic: Tactic = Tactic()
    episode: Episode | None = None

    utc_offset_hours: int = 0
    # Loads, as shares of the peak.
    night: float = 0.1
    weekend: float = 0.3
    # The sigma of the log-normal factors on each hour's load and failure rates.
    noise: float = 0.25
    weekly_growth: float = 0
    # Tasks that land together at the top of a local hour, each day.
    batches: Mapping[int, int] = field(default_factory=dict)

    # Shares of tasks: those that wait minutes between steps, those that carry on in the last
    # task's session, and those that are only a look around and never reported.
    slow: float = 0.02
    keeps_session: float = 0
    browses: float = 0.04

    numbers_attempts: bool = True
    model: str | None = None
    # Task outcomes are sent once in so many hours, and each sending may be missed.
    feed_hours: int = 1
    feed_misses: float = 0

    def peak_share(self, at: int) -> float:
        day, within = divmod(at + self.utc_offset_hours * HOUR_US, DAY_US)
        daylight = _DAYLIGHT[min(within // HOUR_US, len(_DAYLIGHT) - 1)]
        is_weekend = (day + _WEEKDAY_OF_EPOCH) % 7 >= 5
        return (self.night + (1 - self.night) * daylight) * (self.weekend if is_weekend else 1)

    def peak(self, at: int) -> float:
        growth: float = (1 + self.weekly_growth) ** ((at - self.first_seen) / WEEK_US)
        return self.tasks_per_hour * growth

    def batch(self, at: int) -> int:
        return self.batches.get((at // HOUR_US + self.utc_offset_hours) % 24, 0)
