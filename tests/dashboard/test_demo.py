"""`firstcall demo`, and every screen on its data."""

import pytest
from playwright.async_api import expect

from tests.support.api import Api
from tests.support.deployment import eventually


@pytest.fixture(scope="module")
async def demo(new_deployment, data_dir):
    # Its settings name a real deployment's servers, which the demo must leave alone.
    async with (
        new_deployment() as real,
        real.start("demo", "--port", "0", data_dir=data_dir) as running,
    ):
        url = await running.url()
        yield Api(real.http, url, (await running.wait_for(r"#key=(\w+)"))[1])
        assert await real.sql("SELECT FROM pg_tables WHERE schemaname = 'public'") == []
    assert running.process.returncode == 0, running.log


async def test_the_story(demo):
    (server,) = await demo.value(
        """{ servers { name
            metrics(range: {lastDays: 14}) { insights { kind toolName } }
            alertRules { name firing }
            incidents(filter: {severity: PAGE}) {
                nodes { verdict endedAt identity { name } } } } }"""
    )
    assert "Simulated" in server["name"]
    assert {(one["kind"], one["toolName"]) for one in server["metrics"]["insights"]} >= {
        ("LOW_FIRST_CALL", "search_orders"),
        ("SILENT_EMPTIES", "search_docs"),
        ("HEAVY_PAYLOAD", "list_invoices"),
        ("DEAD_TOOL", "merge_accounts"),
    }
    assert {"name": "Order search needs second tries", "firing": True} in server["alertRules"]
    assert {
        (one["identity"]["name"], one["verdict"], one["endedAt"])
        for one in server["incidents"]["nodes"]
    } == {("parcel-watcher", "RETRY_STORM", None), ("price-scout", "EVASION", None)}


async def test_calls_keep_coming(demo):
    async def calls():
        return (await demo.value("{ servers { metrics { totals { calls } } } }"))[0]["metrics"][
            "totals"
        ]["calls"]

    async def more():
        return await calls() > before

    before = await calls()
    assert await eventually(more, 90)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
async def test_every_screen_is_accessible(visit, demo, scheme, width):
    tab = await visit(demo, color_scheme=scheme, viewport={"width": width, "height": 800})
    page = tab.page
    for link, card, text in [
        ("Overview", "Fix first", "search_docs"),
        ("search_orders", "Why its calls miss", "Bad arguments"),
        ("Live", "Newest first", "Outcome"),
        ("Alerts", "Rules", "Firing"),
        ("Incidents", "Open", "parcel-watcher"),
        ("Evasion", "2. Ratios against their thresholds", "Breached"),
        ("price-scout", "Sessions per resolved task", "page above"),
        ("Its sessions", "Newest first", "price-scout"),
        (None, "Calls in order", "Attempt"),
        ("Identities", "All identities", "breach level"),
        ("Explorer", "Schema: Query", "metricCatalogue"),
        ("Settings", "Jobs", "Nightly"),
    ]:
        await (tab.follow(link) if link else page.locator("td a").first.click())
        await expect(tab.card(card)).to_contain_text(text)
        assert await tab.serious_faults() == [], card
    await tab.follow("Alerts")
    await tab.press("New rule")
    await expect(tab.dialog).to_contain_text("would have raised")
    assert await tab.serious_faults() == []
    await page.keyboard.press("Escape")
    await tab.press("Sign out")
    await expect(page.get_by_label("Key", exact=True)).to_be_visible()
    assert await tab.serious_faults() == []


async def test_one_click_applies_the_suggested_caps(visit, demo):
    tab = await visit(demo)
    await tab.follow("Evasion: price-scout")
    await tab.press("Apply the suggested caps")
    await expect(tab.card("What to do")).to_contain_text("These caps are in force")
    (server,) = await demo.value(
        """{ servers { capOverrides { identity caps { ...all } }
            incidents(filter: {identity: "price-scout", open: true}) {
                nodes { evidence { suggestedCaps { ...all } } } } } }
        fragment all on Caps { maxSessionsPerHour maxCallsPerSession maxCallsPerHour }"""
    )
    suggested = server["incidents"]["nodes"][0]["evidence"]["suggestedCaps"]
    assert all(suggested.values())
    assert server["capOverrides"] == [{"identity": "price-scout", "caps": suggested}]
    await tab.press("Acknowledge")
    await expect(tab.page.get_by_text("Acknowledged by “Demo link”")).to_be_visible()
    await tab.press("Mute for a day")
    await expect(tab.page.get_by_role("button", name="Unmute")).to_be_visible()


async def test_each_example_in_the_explorer_answers(visit, demo):
    tab = await visit(demo)
    await tab.follow("Explorer")
    examples = tab.page.get_by_label("Example")
    expected = ["search_docs", "price-scout", '"value": null', "sessionId", "callFeed"]
    await expect(examples.get_by_role("option")).to_have_count(len(expected))
    for index, text in enumerate(expected):
        await examples.select_option(index=index)
        await tab.press("Run")
        await expect(tab.card("Answer")).to_contain_text(text, timeout=90_000)
