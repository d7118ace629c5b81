from bench.harness.stack import deployment
from tests.faults.killing import fault_run


async def test_a_dozen_kills_lose_and_double_nothing():
    async with deployment() as site:
        outcome = await fault_run(site, kills=12, seed=1)
    found = {name: count for name, count in outcome.faults.items() if count != 0}
    assert not found, (outcome.senders.wrong[:3], outcome.errors)
    assert outcome.senders.replies[503]
    assert outcome.senders.tasks
