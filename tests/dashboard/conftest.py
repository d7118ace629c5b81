import shutil
from contextlib import AsyncExitStack

import pytest
from playwright.async_api import async_playwright, expect

from tests.dashboard.support import Visit

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
async def browser():
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not path:
        pytest.skip("The dashboard's tests need Chromium on the path")
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(executable_path=path)
        yield launched
        await launched.close()


@pytest.fixture
async def visit(browser):
    """Opens a tab. Any console error, or request to another origin, fails the test."""
    visits = []

    async def open_tab(api, path="", **options):
        # West of UTC, where a UTC midnight falls on the day before.
        context = await browser.new_context(timezone_id="Pacific/Pago_Pago", **options)
        stack.push_async_callback(context.close)
        visits.append(Visit(await context.new_page(), api.url))
        await visits[-1].start(api.key, path)
        return visits[-1]

    async with AsyncExitStack() as stack:
        yield open_tab
        assert [problem for one in visits for problem in one.problems] == []
