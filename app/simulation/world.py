"""A server's traffic, hour by hour."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from app.domain.clock import HOUR_US
from app.simulation.agents import Agent, Outage
from app.simulation.tools import TOOLS, Tool
from app.simulation.work import Events, Worker


@dataclass(frozen=True)
class World:
    """`start` and `end` are whole hours, in microseconds since 1970."""

    seed: int
    start: int
    end: int
    agents: Sequence[Agent]
    outages: Sequence[Outage] = ()
    tools: Sequence[Tool] = TOOLS

    def hours(self) -> Iterator[tuple[int, Events]]:
        """Each hour's end, and what was sent during it. Late tasks belong to earlier hours."""
        outages = sorted(self.outages, key=lambda outage: outage.start)
        workers = [Worker(agent, self.tools, outages, self.seed) for agent in self.agents]
        for hour in range(self.start, self.end, HOUR_US):
            sent = Events()
            for worker in workers:
                sent.extend(worker.work(hour))
            yield hour + HOUR_US, sent
