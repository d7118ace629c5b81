import pytest

from tests.evasion.story import Story


@pytest.fixture
async def story(server, shared):
    return Story(server, shared)


@pytest.fixture
async def known(story):
    """A story whose `agent` had a quiet first week."""
    story.quiet_week()
    return story
