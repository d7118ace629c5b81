"""The hourly figures, against a plain model and by example."""

import random
from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.evasion.story import model_call, task
from tests.support.calls import call

FIGURES = """calls sessions resolvedTasks tokens sessionsPerResolvedTask toolsPerSession
    firstAttemptRate reopenedSessions"""
MODEL = "(model)"
# Mostly short, and on both sides of 30 seconds and of 5 minutes.
GAPS = [0.001, 1, 5, 14, 15, 29.999, 30, 30.001, 150, 299.999, 300, 300.001]


def random_events(rng, story, identity):
    """In order, and crowded round the edges of hours, of which one is midnight."""
    events = []
    for edge in (-1, 0, 1, 4):
        at = story.at(edge, -rng.choice([0, 0.001, 30, 300, 600]))
        for _ in range(rng.randrange(2, 20)):
            tool = rng.choice(["a", "a", "b", MODEL])
            any_session = rng.randrange(len(events) + 1)
            events.append(
                SimpleNamespace(
                    at=at,
                    tool=tool,
                    session=rng.choice(
                        [None, f"{identity}{any_session}", f"{identity}{len(events)}"]
                    ),
                    outcome=rng.choice(["OK", "RATE_LIMITED", "BAD_ARGS"]),
                    attempt=rng.choice([None, None, None, 1, 2]),
                    task=rng.choice([None, None, "t", "u"]),
                    args=None if tool == MODEL else rng.choice([None, "x", "y"]),
                    resolves=rng.random() < 0.1,
                )
            )
            at += timedelta(seconds=rng.choice(GAPS))
    return sorted(events, key=lambda event: event.at)


def follows_failure(event, earlier, seconds):
    if not earlier:
        return False
    return earlier[-1].outcome != "OK" and (event.at - earlier[-1].at).total_seconds() <= seconds


def is_first_attempt(event, attempts):
    if event.attempt:
        return event.attempt == 1
    same = [one for one in attempts if one.at < event.at and one.tool == event.tool]
    return not follows_failure(event, same, 30)


def reopens(event, attempts):
    counted = [one for one in attempts if one.tool != MODEL or one.outcome != "OK"]
    earlier = [one for one in counted if one.at < event.at]
    if event not in counted or not event.session or event.session in {e.session for e in earlier}:
        return False
    same_task = [one for one in earlier if event.task and one.task == event.task]
    same_call = [e for e in earlier if event.args and (e.tool, e.args) == (event.tool, event.args)]
    return follows_failure(event, same_task, 300) or follows_failure(event, same_call, 300)


def expected_hour(events, all_events):
    def counted(some):
        return [one for one in some if one.tool != MODEL or one.session]

    attempts, every = counted(events), counted(all_events)
    pairs = {(one.session, one.tool) for one in attempts if one.session}
    sessions = len({session for session, _ in pairs})
    resolved = sum(one.resolves for one in events)
    firsts = sum(is_first_attempt(one, every) for one in attempts)
    return {
        "calls": sum(one.tool != MODEL or one.outcome != "OK" for one in attempts),
        "sessions": sessions,
        "resolvedTasks": resolved,
        "tokens": 10 * sum(one.tool == MODEL for one in events),
        "sessionsPerResolvedTask": sessions / resolved if resolved else None,
        "toolsPerSession": len(pairs) / sessions if sessions else None,
        "firstAttemptRate": firsts / len(attempts) if attempts else None,
        "reopenedSessions": sum(reopens(one, every) for one in attempts),
    }


def add_event(story, identity, event):
    fields = {
        "identity": identity,
        "sessionId": event.session,
        "outcome": event.outcome,
        "attempt": event.attempt,
        "taskId": event.task,
    }
    if event.tool == MODEL:
        story.model_calls.append(model_call(event.at, **fields))
    else:
        story.calls.append(call(event.tool, event.at, argsHash=event.args, **fields))
    if event.resolves:
        story.tasks.append(task(event.at, identity=identity))


@pytest.mark.parametrize("deliveries", [1, 3], ids=["on time", "late and out of order"])
@pytest.mark.parametrize("seed", range(3))
async def test_the_figures_match_the_model(story, seed, deliveries):
    rng = random.Random(seed)
    traffic = {f"i{n}-": random_events(rng, story, f"i{n}-") for n in range(12)}
    mixed = [(name, event) for name, events in traffic.items() for event in events]
    rng.shuffle(mixed)
    for part in range(deliveries):
        for name, event in mixed[part::deliveries]:
            add_event(story, name, event)
        await story.judge(6)
    for name, events in traffic.items():
        by_hour = {}
        for event in events:
            by_hour.setdefault((event.at - story.start) // timedelta(hours=1), []).append(event)
        found = await story.hours(FIGURES, name)
        assert list(found) == list(by_hour)
        for hour, some in by_hour.items():
            assert found[hour] == pytest.approx(expected_hour(some, events)), (name, hour)


async def test_an_hour_waits_until_it_is_over_and_anonymous_events_are_left_out(story):
    story.add(0, 1, sessions=18, resolved=3, failed=2)
    story.calls.append(call(at=story.at(0), sessionId="anonymous"))
    story.model_calls.append(model_call(story.at(0), identity=None, sessionId="anonymous"))
    await story.judge(0)
    assert await story.hours("sessions tokens sessionsPerResolvedTask") == {
        0: {"sessions": 18, "tokens": 0, "sessionsPerResolvedTask": 6}
    }
    assert await story.identity("name", "nobody") is None


async def test_a_late_failure_changes_the_next_hour_too(story):
    same = {"identity": "agent", "argsHash": "x"}
    story.calls.append(call(at=story.at(1, 5), sessionId="second", **same))
    await story.judge(3)
    selection = "firstAttemptRate reopenedSessions"
    assert await story.hours(selection) == {1: {"firstAttemptRate": 1, "reopenedSessions": 0}}
    story.calls.append(call(at=story.at(1, -5), sessionId="first", outcome="CRASHED", **same))
    await story.judge(3)
    assert (await story.hours(selection))[1] == {"firstAttemptRate": 0, "reopenedSessions": 1}
