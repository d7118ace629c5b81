"""Managing channels, and where they may send."""

import pytest
from standardwebhooks import Webhook

from app.delivery.destinations import is_allowed
from tests.delivery.conftest import CREATE, DELETE, DELIVERIES, TEST, UPDATE
from tests.support.receivers import URL_SECRET, http_receiver

URL = f"http://127.0.0.1/{URL_SECRET}"


@pytest.mark.parametrize("own", [None, "whsec_" + "A" * 32])
async def test_the_published_library_verifies_a_test(office, own):
    async with http_receiver() as hook:
        created = await office.admin.value(CREATE, kind="WEBHOOK", url=hook.url, secret=own)
        channel = created["channel"]
        assert await office.admin.value(TEST, id=channel["id"]) == {"status": 200, "error": None}
    assert channel["host"] == "127.0.0.1"
    assert bool(created["signingSecret"]) != bool(own)
    secret, (request,) = own or created["signingSecret"], hook.requests
    body = Webhook(secret).verify(request.body, request.headers)
    assert (set(body), body["type"]) == ({"type", "timestamp", "data"}, "channel.test")
    assert body["data"]["url"] == "https://firstcall.example/graphql"
    assert [one["state"] for one in await office.deliveries(channel["id"])] == ["DELIVERED"]
    assert secret not in office.admin.running.log
    assert URL_SECRET not in office.admin.running.log


@pytest.mark.parametrize(
    ("field", "given"),
    [
        ("url", {"kind": "SLACK"}),
        ("url", {"kind": "SLACK", "url": URL.replace("http", "ftp")}),
        ("url", {"kind": "SLACK", "url": f"http://127.0.0.1:99999/{URL_SECRET}"}),
        ("url", {"kind": "SLACK", "url": URL + "\0"}),
        ("url", {"kind": "EMAIL", "url": URL}),
        ("recipients", {"kind": "EMAIL", "to": []}),
        ("recipients", {"kind": "EMAIL", "to": ["a@example.com\r\nBcc: b@example.com"]}),
        ("signingSecret", {"kind": "WEBHOOK", "url": URL, "secret": URL_SECRET}),
    ],
)
async def test_bad_input_is_named_but_not_repeated(office, field, given):
    error = await office.admin.error(CREATE, **given)
    assert (error["code"], error["field"]) == ("BAD_INPUT", field)
    assert URL_SECRET not in error["message"]


async def test_email_needs_a_mail_server(admin):
    error = await admin.error(CREATE, kind="EMAIL", to=["ops@example.com"])
    assert "FIRSTCALL_SMTP_URL" in error["message"]


async def test_only_admins_see_or_change_channels(office):
    reader = office.admin.using(await office.admin.create_key("READ"))
    for operation in (DELIVERIES, CREATE, UPDATE, TEST, DELETE):
        assert (await reader.error(operation, id="1", kind="SLACK"))["code"] == "FORBIDDEN"


async def test_deleting_takes_a_channel_off_servers_and_rules(office):
    gone, kept = await office.channel(url=URL), await office.channel(url=URL)
    sql = office.deployment.sql
    for table in ("servers", "alert_rules"):
        await sql(f"UPDATE {table} SET channel_ids = $1", [int(gone), int(kept)])
    await office.admin.value(DELETE, id=gone)
    named = await sql("SELECT channel_ids FROM servers UNION SELECT channel_ids FROM alert_rules")
    assert [row[0] for row in named] == [[int(kept)]]
    for operation in (UPDATE, TEST, DELETE):
        assert (await office.admin.error(operation, id=gone))["code"] == "NOT_FOUND"


async def test_deliveries_are_paged_newest_first(office):
    channel = await office.channel(url=URL)
    await office.queue(channel, "a", "b", "c")
    first = await office.page(channel, first=2)
    rest = await office.page(channel, after=first["pageInfo"]["endCursor"])
    assert [[one["title"] for one in page["nodes"]] for page in (first, rest)] == [
        ["c", "b"],
        ["a"],
    ]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
async def test_unlisted_loopback_is_refused(admin, host):
    async with http_receiver() as hook:
        created = await admin.value(CREATE, kind="SLACK", url=hook.url.replace("127.0.0.1", host))
        attempt = await admin.value(TEST, id=created["channel"]["id"])
        await admin.value(DELETE, id=created["channel"]["id"])
    assert "FIRSTCALL_ALLOWED_DESTINATIONS" in attempt["error"]
    assert hook.requests == []


@pytest.mark.parametrize(
    "address",
    [
        "0.0.0.0",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.0.1",
        "169.254.1.1",
        "100.64.0.1",
        "224.0.0.1",
        "::",
        "::1",
        "fe80::1",
        "fd00::1",
        "fec0::1",
        "ff0e::1",
        "::ffff:10.0.0.1",
        "::10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_other_addresses_are_classified_as_not_public(address):
    assert not is_allowed("hooks.example", address, ["other.example", "10.9.0.0/16"])
    assert is_allowed("hooks.example", address, ["Hooks.Example"])


@pytest.mark.parametrize("address", ["8.8.8.8", "2606:4700::1", "10.9.1.1", "::ffff:10.9.1.1"])
def test_public_and_listed_addresses_are_classified_as_allowed(address):
    assert is_allowed("hooks.example", address, ["10.9.0.0/16"])
