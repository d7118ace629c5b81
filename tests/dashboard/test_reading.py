"""What the screens say about known calls."""

import os
import re
from urllib.parse import quote

from playwright.async_api import expect

from tests.support.calls import call, day, instant
from tests.support.deployment import run

MARKUP = "<img src=x onerror=alert(1)>/?&#%"


def spelled(days_ago):
    return f"{day(days_ago).day} {day(days_ago):%b}"


async def test_a_null_breaks_the_line_and_a_zero_does_not(visit, shared, admin, server):
    await server.ingest([call(at=instant(ago), identity="a") for ago in (4, 2)])
    await shared.nightly(server)
    # A late call leaves the only calls of its day unjudged.
    await server.ingest([call(at=instant(3), identity="a")])
    tab = await visit(admin, f"{server.id}/overview?from={day(4)}&to={day(1)}")
    tile, chart = (
        tab.tile("First-call success"),
        tab.card("First-call success").get_by_role("figure"),
    )
    await expect(tile).to_contain_text("100.0%")
    await expect(tile).to_contain_text(f"as of {spelled(1)}")
    line = await tile.locator("path").get_attribute("d")
    assert re.findall(r"([ML])[\d.]+,([\d.]+)", line) == [("M", "2.0"), ("M", "2.0"), ("L", "22.0")]
    await chart.press("Home")
    for ago, reading in [(4, "100.0%"), (3, "not yet computed"), (2, "100.0%"), (1, "0.0%")]:
        await expect(chart).to_contain_text(re.compile(rf"^{spelled(ago)}\w* \d+ UTC: {reading}"))
        await chart.press("ArrowRight")


async def test_the_range_and_filters_live_in_the_address(visit, admin, server):
    await server.ingest([call("a", instant(10)), call("a"), call("a"), call("b", clientName="c")])
    tab = await visit(admin, f"{server.id}/overview")
    calls = tab.tile(re.compile("^Calls")).locator("strong")
    await expect(calls).to_have_text("4")
    await expect(tab.tile("Retries")).to_contain_text("no session or identity to judge")
    await tab.page.get_by_label("Range (UTC days)").select_option("7")
    await tab.page.get_by_role("combobox", name="Tool").select_option("a")
    await expect(calls).to_have_text("2")
    assert tab.page.url.endswith("/overview?days=7&tool=a")
    await tab.page.reload()
    await expect(calls).to_have_text("2")
    await tab.page.go_back()
    await expect(calls).to_have_text("3")
    await tab.page.goto(f"{tab.url}/#/servers/{server.id}/overview?days=9999")
    await expect(tab.page.get_by_role("alert")).to_contain_text("731")


async def test_names_stay_text(visit, shared, admin, server):
    named = dict.fromkeys(("sessionId", "clientName", "identity"), MARKUP)
    await server.ingest(
        [call(MARKUP, instant(2, n), outcome="BAD_ARGS", **named) for n in range(25)]
    )
    await shared.before_cleanup(server)
    tab = await visit(admin, f"{server.id}/overview")
    await expect(tab.card("Fix first")).to_contain_text(MARKUP)
    await tab.follow(MARKUP, tab.card("Tools"))
    await expect(tab.card("Why its calls miss")).to_contain_text("Bad arguments25")
    await expect(tab.page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    await tab.follow("Sessions")
    await tab.follow(MARKUP, tab.card("Newest first"))
    await expect(tab.row("Calls in order", "Retried")).to_have_count(24)
    await tab.follow(MARKUP, tab.page.locator(".facts"))
    await expect(tab.card("Caps")).to_contain_text(MARKUP)
    await tab.page.goto(f"{tab.url}/#/servers/{server.id}/live?tool={quote(MARKUP, safe='')}")
    await expect(tab.row("Newest first", MARKUP)).to_have_count(25)
    await expect(tab.page.locator("main img")).to_have_count(0)


async def test_many_tools_are_paged_sorted_and_searched(visit, admin, server):
    await server.ingest(
        [call(f"tool-{n:03}", durationMs=1.05**n % 9e4) for n in range(500)] + [call("tool-321")]
    )
    tab = await visit(admin, f"{server.id}/overview")
    rows = tab.row("Tools", "tool-")
    await expect(rows).to_have_count(20)
    await expect(rows.first).to_contain_text("tool-321")
    await tab.press("Tool", tab.card("Tools"))
    await tab.press("Next", tab.card("Tools"))
    await expect(rows.first).to_contain_text("tool-020")
    await tab.page.get_by_label("Find a tool").fill("TOOL-49")
    await expect(rows).to_have_count(10)


async def test_the_live_list_pauses_and_resumes_after_a_break(visit, admin, server):
    tab = await visit(admin)
    sockets, reachable = [], True

    async def relay(socket):
        if reachable:
            sockets.append((socket, socket.connect_to_server()))
        else:
            await socket.close()

    await tab.page.route_web_socket(re.compile("graphql"), relay)
    await tab.page.goto(f"{tab.url}/#/servers/{server.id}/live?outcome=CRASHED")
    await tab.page.reload()
    status, rows = (
        tab.card("Newest first").get_by_role("status").first,
        tab.row("Newest first", "tool-"),
    )
    await expect(status).to_have_text("Live")
    await server.ingest([call("tool-1", outcome="CRASHED"), call("tool-filtered-out")])
    await expect(rows).to_contain_text(["tool-1"])

    await tab.press("Pause")
    await expect(status).to_have_text("Paused")
    await server.ingest([call("tool-2", outcome="CRASHED")])
    await tab.page.wait_for_timeout(600)
    await expect(rows).to_have_count(1)
    await tab.press("Resume")
    await expect(rows).to_have_count(2)

    reachable = False
    for end in sockets[-1]:
        await end.close()
    await expect(status).to_have_text("Reconnecting")
    await server.ingest([call("tool-3", outcome="CRASHED")])
    reachable = True
    await expect(rows).to_have_text([re.compile(f"tool-{n}") for n in (3, 2, 1)])


async def test_an_empty_server_shows_how_to_connect_and_notices_a_call(visit, admin, server):
    tab = await visit(admin, f"{server.id}/overview")
    await tab.press("Make an ingest key")
    command = tab.card("Connect this server").locator("pre").first
    await expect(command).to_contain_text("fc_ingest_")
    sent = await run("sh", "-c", await command.inner_text(), env={"PATH": os.environ["PATH"]})
    assert '"accepted":1' in sent.stdout
    await expect(tab.row("Tools", "hello")).to_be_visible()
