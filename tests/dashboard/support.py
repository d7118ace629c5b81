"""A browser tab on the dashboard."""

from dataclasses import dataclass, field

import pytest
from playwright.async_api import Page, expect

from tests.support.deployment import ROOT

TOOLS = ROOT / "scripts/npm"


def npm_file(path):
    if not (file := TOOLS / "node_modules" / path).exists():
        pytest.skip("Needs Node and `npm --prefix scripts/npm ci`")
    return file


@dataclass
class Visit:
    page: Page
    url: str
    problems: list = field(default_factory=list)

    async def start(self, key, path):
        page, note = self.page, self.problems.append
        host = self.url.removeprefix("http")
        own = (f"http{host}/", f"ws{host}/", "data:")
        page.on("console", lambda line: line.type == "error" and note(line.text))
        page.on("pageerror", lambda error: note(error.stack))
        page.on("dialog", lambda dialog: note(dialog.message))
        for event in ("request", "websocket"):
            page.on(event, lambda sent: sent.url.startswith(own) or note(sent.url))
        await page.goto(f"{self.url}/#key={key}" if key else self.url)
        if path:
            await page.wait_for_url("**/overview")
            await page.goto(f"{self.url}/#/servers/{path}")

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def row(self, title, text):
        return self.card(title).get_by_role("row").filter(has_text=text)

    def tile(self, label):
        return self.page.locator(".tile").filter(has_text=label)

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")

    async def press(self, name, within=None):
        await (within or self.page).get_by_role("button", name=name, exact=True).click()

    async def follow(self, name, within=None):
        await (within or self.page).get_by_role("link", name=name, exact=True).first.click()

    async def fill(self, values, within=None):
        for label, value in values.items():
            await (within or self.dialog).get_by_label(label).fill(value)

    async def settled(self):
        await expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    async def serious_faults(self):
        """What axe finds, and anything that widens the page past the window."""
        await self.settled()
        if not await self.page.evaluate("'axe' in window"):
            await self.page.evaluate(npm_file("axe-core/axe.min.js").read_text())
        found = await self.page.evaluate(
            "axe.run({preload: false}).then(found => found.violations)"
        )
        faults = [
            (one["id"], [node["html"] for node in one["nodes"][:3]])
            for one in found
            if one["impact"] in ("serious", "critical")
        ]
        too_wide = await self.page.evaluate("document.documentElement.scrollWidth > innerWidth")
        return faults + ["scrolls sideways"] * too_wide
