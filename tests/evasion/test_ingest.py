"""Tasks and model calls keep the promises that calls do."""

import asyncio

import pytest

from tests.evasion.story import model_call, task
from tests.support.api import INGEST_MODEL_CALLS, INGEST_TASKS
from tests.support.calls import instant


def counts(result):
    return result["accepted"], result["duplicates"], len(result["rejected"])


def rejections(result):
    return [(one["index"], one["field"], one["reason"]) for one in result["rejected"]]


async def test_a_task_is_unique_by_id_whatever_its_time(story, server, admin):
    first, again = task(story.at(0), id="t"), task(story.at(30), id="t", outcome="FAILED")
    assert counts(await server.ingest_tasks([first, again])) == (1, 1, 0)
    assert counts(await server.ingest_tasks([again, task(story.at(0))])) == (1, 1, 0)
    assert counts(await (await admin.create_server()).ingest_tasks([again])) == (1, 0, 0)
    await story.judge(40)
    assert await story.hours("resolvedTasks") == {0: {"resolvedTasks": 2}}


async def test_a_model_call_is_a_duplicate_only_by_its_id(story, server):
    named, unnamed = model_call(story.at(0), id="m"), model_call(story.at(0))
    assert counts(await server.ingest_model_calls([named, named, unnamed, unnamed])) == (3, 1, 0)
    assert counts(await server.ingest_model_calls([named, unnamed])) == (1, 1, 0)
    await story.judge(0)
    assert await story.hours("tokens calls") == {0: {"tokens": 40, "calls": 0}}


async def test_racing_batches_store_each_item_once(server):
    tasks, model_calls = [task() for _ in range(50)], [model_call(id=str(n)) for n in range(50)]
    results = await asyncio.gather(
        *(server.ingest_tasks(tasks[::step]) for step in (1, -1, 1, -1)),
        *(server.ingest_model_calls(model_calls[::step]) for step in (1, -1, 1, -1)),
    )
    assert [sum(column) for column in zip(*map(counts, results), strict=True)] == [100, 300, 0]


async def test_a_bad_task_costs_only_itself(server):
    changes = [{"id": ""}, {"identity": ""}, {}, {"id": "x" * 5_000}, {"at": instant(-2)}]
    result = await server.ingest_tasks([task(**change) for change in changes])
    assert result["accepted"] == 1
    assert rejections(result) == [
        (0, "id", "EMPTY_TEXT"),
        (1, "identity", "EMPTY_TEXT"),
        (3, "id", "TEXT_TOO_LONG"),
        (4, "endedAt", "IN_THE_FUTURE"),
    ]


async def test_a_bad_model_call_costs_only_itself(server):
    changes = [{"inputTokens": -1}, {"outputTokens": -1}, {"attempt": 0}, {}, {"at": instant(-2)}]
    result = await server.ingest_model_calls([model_call(**change) for change in changes])
    assert result["accepted"] == 1
    assert rejections(result) == [
        (0, "inputTokens", "OUT_OF_RANGE"),
        (1, "outputTokens", "OUT_OF_RANGE"),
        (2, "attempt", "OUT_OF_RANGE"),
        (4, "startedAt", "IN_THE_FUTURE"),
    ]


async def test_tokens_add_up_past_32_bits_and_count_as_no_call(story, server):
    most = {"inputTokens": 2**31 - 1, "outputTokens": 2**31 - 1, "sessionId": "s"}
    story.model_calls += [model_call(story.at(0), **most)] * 2
    await story.judge(0)
    assert await story.hours("tokens") == {0: {"tokens": 2**33 - 4}}
    assert await server.totals("calls sessions", story.days(0, 0)) == {"calls": 0, "sessions": 0}


@pytest.mark.parametrize(
    ("query", "name"), [(INGEST_TASKS, "tasks"), (INGEST_MODEL_CALLS, "modelCalls")]
)
async def test_an_empty_batch_is_fine_and_needs_an_ingest_key(server, admin, query, name):
    assert counts(await server.sender.value(query, **{name: []})) == (0, 0, 0)
    reader = admin.using(await admin.create_key("READ", server.id))
    assert (await reader.error(query, **{name: []}))["code"] == "FORBIDDEN"
