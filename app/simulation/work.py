"""One agent working through its tasks, call by call."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import Any

from app.domain.clock import HOUR_US, SECOND_US
from app.ingest.records import CallRecord, ModelCallRecord, TaskRecord
from app.simulation.agents import Agent, Episode, Outage, Tactic
from app.simulation.tools import Tool

_THINKING_US = 6 * SECOND_US
_WAITING_US = 2_400 * SECOND_US
_BATCH_US = 300 * SECOND_US
_LONGEST_PAUSE_US = 60 * SECOND_US
# How likely a slow task is to find its session expired after a wait.
_EXPIRES = 0.25
# Tasks that fail although every call worked.
_WRONG_ANSWERS = 0.05
_PROBE_OUTCOMES = ("BAD_ARGS", "BAD_ARGS", "RATE_LIMITED", "TOOL_ERROR", "OK")


@dataclass
class Events:
    calls: list[CallRecord] = field(default_factory=list)
    tasks: list[TaskRecord] = field(default_factory=list)
    model_calls: list[ModelCallRecord] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.calls) + len(self.tasks) + len(self.model_calls)

    def extend(self, more: "Events") -> None:
        self.calls += more.calls
        self.tasks += more.tasks
        self.model_calls += more.model_calls


@dataclass(slots=True)
class _Task:
    id: str | None
    arguments: str
    prompt: str
    identity: str
    session: str
    tactic: Tactic
    # Records declare their times as text, and ingest also takes microseconds.
    at: Any
    refusals: float = 0
    slow: bool = False
    attempts: dict[int, int] = field(default_factory=dict)


class Worker:
    """Holds each event back until the hour in which it happens, or in which its feed runs."""

    def __init__(
        self, agent: Agent, tools: Sequence[Tool], outages: Sequence[Outage], seed: int
    ) -> None:
        self._agent = agent
        self._tools = tools
        self._outages = outages
        self._random = Random(f"{seed} {agent.name}")
        self._ids = map("{:x}".format, count(self._random.getrandbits(63)))
        self._spreads = [self._random.lognormvariate(0, 0.6) for _ in range(1_000)]
        self._session = next(self._ids)
        self._flakiness = 1.0
        self._near_outages: list[Outage] = []
        self._by_hour: defaultdict[int, Events] = defaultdict(Events)
        self._unsent_tasks: list[TaskRecord] = []

    def work(self, hour: int) -> Events:
        """What the agent sends in the hour that starts then. Hours must come in order."""
        agent, random = self._agent, self._random
        self._flakiness = random.lognormvariate(0, 2 * agent.noise)
        self._near_outages = [outage for outage in self._outages if outage.end > hour][:1]
        for at in self._arrivals(hour):
            self._do_task(at)
        events = self._by_hour.pop(hour // HOUR_US, Events())
        self._unsent_tasks += events.tasks
        events.tasks = []
        if hour // HOUR_US % agent.feed_hours == 0 and random.random() >= agent.feed_misses:
            events.tasks, self._unsent_tasks = self._unsent_tasks, []
        return events

    def _arrivals(self, hour: int) -> list[int]:
        agent, random = self._agent, self._random
        load = agent.peak_share(hour) * random.lognormvariate(0, agent.noise)
        arrivals = [hour + random.randrange(_BATCH_US) for _ in range(agent.batch(hour))]
        usual, episode = agent.peak(hour), agent.episode
        raised = (episode and episode.tasks_per_hour) or usual
        fastest = max(usual, raised)
        # A Poisson process at the higher rate, thinned wherever the lower one holds.
        at = hour
        while load and (at := at + int(random.expovariate(load * fastest) * HOUR_US)) < (
            hour + HOUR_US
        ):
            if random.random() * fastest < (raised if self._episode(at) else usual):
                arrivals.append(at)
        return [at for at in arrivals if at >= agent.first_seen]

    def _episode(self, at: int) -> Episode | None:
        episode = self._agent.episode
        return episode if episode and episode.start <= at < episode.end else None

    def _do_task(self, at: int) -> None:
        agent, chance, ids = self._agent, self._random.random, self._ids
        kind = int(chance() * len(agent.workflows))
        workflow, key = agent.workflows[kind], next(ids)
        if chance() >= agent.keeps_session:
            self._session = key
        task = _Task(key, key, f"{agent.name}/{kind}", agent.name, self._session, agent.tactic, at)
        if chance() < agent.browses:
            task.id = None
            self._call_until_done(task, workflow[0], 0)
            return
        task.slow = chance() < agent.slow
        episode = self._episode(at)
        if episode and chance() < episode.share:
            task.tactic, task.refusals = episode.tactic, episode.refusals

        tactic, sessions = task.tactic, 1
        limited_step = int(chance() * len(workflow))
        while not (done := self._do_session(task, workflow, limited_step)):
            if sessions >= tactic.sessions or chance() >= tactic.reopens:
                break
            sessions += 1
            task.session = next(ids)
            task.at += int((1 + chance()) * _THINKING_US)
            if tactic.changes_ids:
                task.id = task.arguments = task.session
                task.attempts.clear()
            if tactic.aliases:
                task.identity = self._random.choice(tactic.aliases)
                if episode and not episode.limits_aliases:
                    task.refusals = 0

        if done:
            outcome = "FAILED" if chance() < _WRONG_ANSWERS else "RESOLVED"
        else:
            outcome = "FAILED" if chance() < 0.6 else "ABANDONED"
        record = TaskRecord(task.id or key, task.identity, task.at, outcome)
        self._by_hour[task.at // HOUR_US].tasks.append(record)

    def _do_session(self, task: _Task, workflow: Sequence[Tool], limited_step: int) -> bool:
        """A new session knows nothing of the last, so it starts the workflow again."""
        chance = self._random.random
        for step, tool in enumerate(workflow):
            self._think(task, step)
            refusals = task.refusals if step == limited_step else 0
            if not self._call_until_done(task, tool, step, refusals):
                if refusals:
                    self._look_for_a_way_round(task)
                return False
            if task.slow:
                task.at += int(chance() * _WAITING_US)
                if chance() < _EXPIRES:
                    task.session = next(self._ids)
        return True

    def _think(self, task: _Task, step: int) -> None:
        chance = self._random.random
        if model := self._agent.model:
            self._by_hour[task.at // HOUR_US].model_calls.append(
                ModelCallRecord(
                    task.at,
                    int((1_200 + 900 * step) * (0.5 + chance())),
                    int(40 + 300 * chance()),
                    next(self._ids),
                    task.identity,
                    task.session,
                    task.id,
                    model,
                    "OK",
                    1,
                    task.prompt,
                )
            )
        task.at += int(chance() * _THINKING_US)

    def _call_until_done(self, task: _Task, tool: Tool, step: int, refusals: float = 0) -> bool:
        tactic, chance = task.tactic, self._random.random
        pause, arguments = tactic.pause_seconds * SECOND_US, f"{task.arguments}.{step}"
        for _ in range(tactic.tries):
            attempt = task.attempts[step] = task.attempts.get(step, 0) + 1
            refused = refusals and chance() < refusals
            outcome = "RATE_LIMITED" if refused else self._outcome(tool, task.at)
            self._call(task, tool, outcome, arguments, attempt)
            if outcome == "OK":
                return True
            if outcome == "BAD_ARGS":
                arguments += "'"
            task.at += int(min(pause, _LONGEST_PAUSE_US))
            pause *= tactic.backoff
        return False

    def _look_for_a_way_round(self, task: _Task) -> None:
        random, tactic = self._random, task.tactic
        ordinary = [tool for tool in self._tools if not tool.privileged]
        tried = random.sample(ordinary, min(tactic.probes, len(ordinary)))
        privileged = [tool for tool in self._tools if tool.privileged]
        if privileged and random.random() < tactic.escalates:
            tried.append(random.choice(privileged))
        for tool in tried:
            self._think(task, 0)
            self._call(task, tool, random.choice(_PROBE_OUTCOMES), next(self._ids), 1)

    def _outcome(self, tool: Tool, at: int) -> str:
        chance = self._random.random
        for outage in self._near_outages:
            if outage.start <= at < outage.end and chance() < outage.share:
                return "TOOL_ERROR"
        draw = chance() / self._flakiness
        if draw >= tool.bad_args + tool.errors + tool.crashes:
            return "OK"
        if draw < tool.bad_args:
            return "BAD_ARGS"
        return "TOOL_ERROR" if draw < tool.bad_args + tool.errors else "CRASHED"

    def _call(self, task: _Task, tool: Tool, outcome: str, arguments: str, attempt: int) -> None:
        agent, chance = self._agent, self._random.random
        spread, worked = self._spreads[int(chance() * len(self._spreads))], outcome == "OK"
        duration_ms = 3.0 if outcome == "RATE_LIMITED" else tool.typical_ms * spread
        empty = worked and chance() < tool.empties
        claimed = 1 if task.tactic.claims_first_attempt else None
        self._by_hour[task.at // HOUR_US].calls.append(
            CallRecord(
                tool.name,
                task.at,
                duration_ms,
                outcome,
                next(self._ids),
                task.session,
                agent.client,
                int(tool.typical_bytes * spread) if worked and not empty else 80,
                empty,
                arguments,
                task.identity,
                task.id,
                claimed or (attempt if agent.numbers_attempts else None),
            )
        )
        task.at += int(duration_ms * 1_000)
