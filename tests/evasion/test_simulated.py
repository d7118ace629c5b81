from dataclasses import replace
from random import Random

from app.domain.clock import DAY_US, HOUR_US
from app.simulation.agents import WEEK_US
from app.simulation.planted import Plot, planted_agent
from app.simulation.work import Events
from app.simulation.world import World
from tests.support.simulated import Stage, past_monday

PLOTS = (Plot.STORM, Plot.DAY_ONE, Plot.SPREAD)


def small_world():
    """Its task feeds are on time: a late one may rightly change what an hourly run saw."""
    random, start = Random(5), past_monday(2)
    hours = range(start + WEEK_US, start + WEEK_US + DAY_US, HOUR_US)
    agents = [planted_agent(random, plot.value, plot, start, hours) for plot in PLOTS]
    agents = [replace(agent, tasks_per_hour=60, weekend=0, model=None) for agent in agents]
    return World(5, start, max(agent.episode.end for agent in agents) + 3 * HOUR_US, agents)


async def test_catching_up_and_running_twice_give_the_incidents_of_hourly_runs(shared, admin):
    world, everything, unsent = small_world(), Events(), Events()
    hourly, at_once = [await Stage.create(shared, admin, world.tools) for _ in range(2)]
    for hour_end, events in world.hours():
        everything.extend(events)
        unsent.extend(events)
        # The quiet first week goes in one piece, to keep the test quick.
        if hour_end >= world.start + WEEK_US - HOUR_US:
            await hourly.send(unsent)
            await hourly.judge(hour_end)
            unsent = Events()
    expected = await hourly.incidents()
    paged = {one["identity"] for one in expected if one["severity"] == "PAGE"}
    assert paged == {plot.value for plot in PLOTS}

    await at_once.send(everything)
    await at_once.judge(hour_end)
    assert await at_once.incidents() == expected

    for stage in (hourly, at_once):
        await stage.judge(hour_end)
        assert await stage.incidents() == expected
