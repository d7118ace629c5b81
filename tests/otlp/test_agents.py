import asyncio
from itertools import permutations

import pytest

from tests.otlp import stored
from tests.otlp.spans import AN_HOUR_AGO_NS, PROTOBUF, agent_span

TRACE = b"t" * 16


def at(operation, start, end, attributes=(), parent=None, **options):
    return agent_span(
        operation,
        attributes,
        trace=TRACE,
        parent_span_id=parent.span_id if parent else b"a middle",
        start_ns=AN_HOUR_AGO_NS + start * 10**6,
        duration_ms=end - start,
        **options,
    )


def run(start=0, end=100, attributes=(), **options):
    return at("invoke_agent", start, end, attributes, **options)


def tool(start, end, **options):
    return at("execute_tool", start, end, **options)


FIRST, SECOND = run(0, 90), run(1, 100)
ONE_TASK = {"firstcall.task_id": "ticket"}
STORIES = {
    "no tools": ([run()], ["RESOLVED"]),
    "gives up": ([run(), tool(1, 2), tool(3, 4, failed=True)], ["FAILED"]),
    "recovers": ([run(), tool(1, 2, failed=True), tool(3, 4)], ["RESOLVED"]),
    "crashes": ([run(failed=True), tool(1, 2)], ["FAILED"]),
    "says so": (
        [run(attributes={"firstcall.outcome": "abandoned"}), tool(1, 2, failed=True)],
        ["ABANDONED"],
    ),
    "one after another": (
        [run(0, 9), run(10, 20), tool(1, 2, failed=True)],
        ["FAILED", "RESOLVED"],
    ),
    "side by side": (
        [FIRST, SECOND, tool(5, 6, parent=FIRST, failed=True)],
        ["FAILED", "RESOLVED"],
    ),
    "tries again": ([run(0, 9, ONE_TASK, failed=True), run(10, 20, ONE_TASK)], ["RESOLVED"]),
}


@pytest.mark.parametrize("story", STORIES)
async def test_a_task_ends_the_same_however_its_spans_arrive(admin, shared, story):
    spans, expected = STORIES[story]
    for requests in [[spans], *([[one] for one in order] for order in permutations(spans))]:
        agent = await admin.create_server("AGENT")
        for batch in requests:
            await PROTOBUF.send(agent, batch)
        assert await stored.tasks(shared, agent) == expected
    agent = await admin.create_server("AGENT")
    await asyncio.gather(*(PROTOBUF.send(agent, [one]) for one in spans * 2))
    assert await stored.tasks(shared, agent) == expected


async def test_a_task_that_changes_makes_its_hour_due_again(agent, shared):
    versions = "SELECT sum(version) FROM server_hours WHERE server_id = $1"
    await PROTOBUF.send(agent, [run()])
    ((before,),) = await shared.sql(versions, int(agent.id))
    # With no identity, the call makes no hour due by itself.
    await PROTOBUF.send(agent, [tool(1, 2, attributes={"gen_ai.agent.name": ""}, failed=True)])
    assert (await shared.sql(versions, int(agent.id)))[0][0] > before


async def test_a_rejected_call_does_not_fail_its_task(agent, shared, encoding):
    bad = tool(1, 2, attributes={"firstcall.attempt": 0}, failed=True)
    assert (await encoding.send(agent, [run(), bad])).rejected_spans == 1
    assert await stored.tasks(shared, agent) == ["RESOLVED"]


async def test_old_spans_are_forgotten_and_their_tasks_stay(agent, shared):
    await PROTOBUF.send(agent, [run(), tool(1, 2, failed=True)])
    age = "UPDATE run_spans SET arrived_at = now() - interval '3 days' WHERE server_id = $1"
    await shared.sql(age, int(agent.id))
    await PROTOBUF.send(agent, [agent_span("invoke_agent", duration_ms=200)])
    assert len(await shared.sql("SELECT FROM run_spans WHERE server_id = $1", int(agent.id))) == 1
    assert await stored.tasks(shared, agent) == ["FAILED", "RESOLVED"]


async def test_tokens_come_from_model_calls_that_succeeded(agent, shared, encoding):
    usage = {"gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 10}
    older = {"gen_ai.usage.prompt_tokens": 7, "gen_ai.usage.completion_tokens": 3}
    spans = [
        agent_span("chat", usage),
        agent_span("generate_content", usage),
        agent_span("text_completion", older),
        agent_span("chat", usage, failed=True),
        agent_span("embeddings", usage),
        agent_span("invoke_agent", usage | {"gen_ai.agent.name": ""}),
    ]
    assert not (await encoding.send(agent, spans)).rejected_spans
    assert await stored.model_usage(shared, agent) == (4, 207, 23)
