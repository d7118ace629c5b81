"""The identities job, from the clock and from the command line."""

from tests.evasion.story import Story
from tests.jobs.workers import NEVER, today, until, worker


async def test_it_starts_five_minutes_past_each_hour(site, valkey, new_server):
    story = Story(await new_server(history=False), site, start=today(-20))
    story.add(0, 1, reopened=50)
    await story.send()

    async def hours():
        return list(await story.hours("calls"))

    async with worker(site, valkey, at=story.at(1, 1_800), sweep_seconds=NEVER) as set_clock:
        await until(hours, [0])
        set_clock(story.at(2, 299))
        await until(story.spans, [("PAGE", 0, None)])


async def test_the_command_does_what_is_due_once(site, new_server):
    story = Story(await new_server(history=False), site)
    story.add(0, 1, reopened=50)
    await story.send()
    for judged in (2, 0):
        done = await site.command("jobs", "identities", at=story.at(2, 600))
        assert (done.code, done.stdout) == (0, f"Hours judged: {judged}\n"), done.stderr
        assert await story.spans() == [("PAGE", 0, None)]
