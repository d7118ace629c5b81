from bench.harness.stack import deployment
from tests.faults.killing import fault_run


async def test_a_dozen_kills_lose_and_double_nothing():
    async with deployment() as site:
        outcome = await fault_run(site, kills=12, seed=1)
        logs = "".join(log.read_text() for log in site.folder.glob("*.log"))
    found = {name: count for name, count in outcome.faults.items() if count != 0}
    assert not found, f"{outcome.senders.wrong[:3]}\n{logs}"
    assert outcome.senders.replies[503]
    assert outcome.senders.tasks
