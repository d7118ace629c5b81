"""Signing in, and what an admin changes."""

from playwright.async_api import expect

from tests.support.calls import call, instant
from tests.support.receivers import http_receiver


async def test_signing_in_and_being_revoked(visit, admin, server):
    tab = await visit(admin.using(None))
    made = await admin.value(
        """mutation ($id: ID) {
            createKey(role: READ, name: "viewer", serverId: $id) { secret key { id } } }""",
        id=server.id,
    )
    for key, refusal in [
        ("fc_read_0", "not known"),
        (server.sender.key, "INGEST"),
        (made["secret"], None),
    ]:
        await tab.page.get_by_label("Key", exact=True).fill(key)
        await tab.page.keyboard.press("Enter")
        if refusal:
            await expect(tab.page.get_by_role("alert")).to_contain_text(refusal)
    for screen, card in [("Settings", "Jobs"), ("Identities", "Caps"), ("Alerts", "Rules")]:
        await tab.follow(screen)
        await expect(tab.card(card).get_by_role("table")).to_be_visible()
        await expect(tab.page.get_by_role("main").get_by_role("button")).to_have_count(0)
    await admin.value("mutation ($id: ID!) { revokeKey(id: $id) { id } }", id=made["key"]["id"])
    await expect(tab.page.get_by_role("alert")).to_contain_text("revoked")


async def test_a_link_leaves_no_key_in_the_address(visit, admin):
    tab = await visit(admin)
    await tab.page.wait_for_url("**/overview")
    await tab.page.go_back()
    assert admin.key not in tab.page.url


async def test_creating_and_changing_a_rule(visit, shared, admin, server):
    await server.ingest([call(at=instant(3), outcome="CRASHED"), call(at=instant(2))] * 20)
    await shared.nightly(server)
    tab = await visit(admin, f"{server.id}/alerts")
    await tab.press("New rule")
    await tab.dialog.get_by_label("Metric").select_option("ERROR_RATE")
    await tab.dialog.get_by_label("Fires when it is").select_option("ABOVE")
    await tab.fill({"Name": "Mine", "Threshold": "107", "Tool": "search"})
    await tab.press("Save rule")
    await expect(tab.dialog.get_by_role("alert").last).to_contain_text("threshold")
    await tab.fill({"Threshold": "7"})
    await expect(tab.dialog).to_contain_text("would have raised 1 alert")
    await tab.press("Save rule")
    row = tab.row("Rules", "Mine")
    await expect(row).to_contain_text("Error rate of search is above 7.0%")

    await tab.press("Edit", row)
    await expect(tab.dialog.get_by_label("Threshold")).to_have_value("7")
    await tab.fill({"Recovers at": "2.5"})
    await tab.press("Save rule")
    await tab.press("Pause", row)
    await expect(row).to_contain_text("Paused")
    rules = await server.read("alertRules { metric comparator threshold recoverAt toolName }")
    assert tuple(rules["alertRules"][-1].values()) == ("ERROR_RATE", "ABOVE", 0.07, 0.025, "search")
    await tab.press("Delete", row)
    await tab.press("Delete", tab.dialog)
    await expect(row).to_have_count(0)


async def test_a_channel_is_added_and_tested(visit, fresh):
    async with (
        fresh.serve(allowed_destinations="127.0.0.1") as admin,
        http_receiver((500, {})) as receiver,
    ):
        tab = await visit(admin, "1/alerts")
        await tab.press("New channel")
        await tab.fill({"Name": "Hook", "URL": receiver.url})
        await tab.press("Add channel")
        await expect(tab.dialog).to_contain_text("whsec_")
        await tab.press("Done")
        row = tab.row("Channels", "Hook")
        await expect(row).to_contain_text("Yes")
        for answer in ("500", "It arrived."):
            await tab.press("Send a test")
            await expect(row).to_contain_text(answer)
        assert len(receiver.requests) == 2
        await tab.page.close()


async def test_settings(visit, admin, server):
    tab = await visit(admin, f"{server.id}/settings")
    await tab.fill({"Days to keep": "9", "Privileged tools": "a, b"}, tab.card("This server"))
    await tab.press("Save")
    await expect(tab.row("Servers", server.name)).to_contain_text("9 days")
    assert await server.read("privilegedTools") == {"privilegedTools": ["a", "b"]}

    await tab.press("New key")
    await tab.fill({"Name": server.name + " key"})
    await tab.press("Make key")
    server.sender = admin.using(await tab.dialog.locator("pre").inner_text())
    assert (await server.ingest([call()]))["accepted"] == 1
    await tab.press("Done")
    row = tab.row("Keys", server.name + " key")
    await tab.press("Revoke", row)
    await tab.press("Revoke", tab.dialog)
    await expect(row).to_contain_text("Revoked")

    await tab.press("Delete", tab.row("Servers", server.name))
    await tab.fill({"Type its name": server.name})
    await tab.press("Delete", tab.dialog)
    await expect(tab.page.get_by_role("main")).not_to_contain_text(server.name)
    assert await server.read("id") is None


async def test_caps_and_restrictions(visit, admin, server):
    tab = await visit(admin, f"{server.id}/identities")
    await tab.press("Edit", tab.card("Caps"))
    await tab.fill({"Calls an hour": "0"})
    await tab.press("Save caps")
    await tab.press("Restrict a tool")
    await tab.fill({"Tool": "wipe", "Identities that may": "a, b"})
    await tab.press("Restrict", tab.dialog)
    await expect(tab.row("Caps", "wipe")).to_contain_text("a, b")
    assert await server.read("caps { maxCallsPerHour maxSessionsPerHour }") == {
        "caps": {"maxCallsPerHour": 0, "maxSessionsPerHour": None}
    }
    await tab.press("Lift")
    await expect(tab.row("Caps", "wipe")).to_have_count(0)
