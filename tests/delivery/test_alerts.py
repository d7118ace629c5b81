"""From a stranger's tool name, through a rule and the command line, to every kind of channel."""

import re

from tests.support.calls import call, instant
from tests.support.receivers import http_receiver

NAME = "<!channel> @everyone *b* ``` [x](https://evil.example) <b>\r\nBcc: thief@example.com"
ONE_LINE = NAME.replace("\r\n", " ").replace("://", "[:]//")
RULE = """mutation ($server: ID!, $name: String!, $tool: String!, $channels: [ID!]) {
    createAlertRule(serverId: $server, input: { name: $name, toolName: $tool, metric: CALLS,
        comparator: ABOVE, threshold: 2, minCalls: 1, channelIds: $channels }) { id } }"""
# Past the nightly pass, whatever the time is now.
TONIGHT = 86_399


async def fire(office, tool, channels):
    server = await office.admin.create_server()
    await server.ingest([call(tool, instant(1, second)) for second in range(3)])
    await office.admin.value(RULE, server=server.id, name=tool, tool=tool, channels=channels)
    given = office.settings.model_dump(include={"public_url", "smtp_url", "smtp_from"})
    for job in ("nightly", "alerts"):
        done = await office.deployment.command(
            "jobs", job, at=instant(0, TONIGHT), allowed_destinations="127.0.0.1", **given
        )
        assert done.code == 0, done.stderr


async def test_names_arrive_as_text(office):
    async with http_receiver() as hook, http_receiver() as slack, http_receiver() as discord:
        channels = [
            await office.channel(url=hook.url),
            await office.channel("SLACK", url=slack.url),
            await office.channel("DISCORD", url=discord.url),
            await office.channel("EMAIL", to=["ops@example.com"]),
        ]
        await fire(office, NAME, channels)

    (request,) = hook.requests
    assert (request.json["type"], request.json["data"]["toolName"]) == ("alert.firing", NAME)

    (request,) = slack.requests
    header, section, link = (block["text"] for block in request.json["blocks"])
    assert header["type"] == section["type"] == "plain_text"
    assert section["text"].endswith(ONE_LINE.replace("<", "&lt;").replace(">", "&gt;"))
    assert not re.search(r"<|@everyone|evil\.example|\n", request.json["text"])
    assert re.fullmatch(r"<https://firstcall\.example/[^<>|]+\|Open in Firstcall>", link["text"])

    (request,) = discord.requests
    before, code, after = request.json["content"].split("```")
    assert (before, request.json["allowed_mentions"]) == ("", {"parse": []})
    assert ONE_LINE.replace("`", "'") in code
    assert re.fullmatch(r"\n<https://firstcall\.example/[^<>@\s]+>", after)

    ((recipients, mail),) = office.mailbox.mails
    assert (recipients, mail["Bcc"]) == (["ops@example.com"], None)
    assert mail.get_content_type() == "text/plain"
    assert mail["Subject"].endswith(ONE_LINE)
    assert f"Tool: {ONE_LINE}" in mail.get_content().splitlines()
    assert "over 3 calls" in mail.get_content()


async def test_a_long_name_does_not_push_the_link_over_a_limit(office):
    async with http_receiver() as slack:
        await fire(office, "😀" * 256, [await office.channel("SLACK", url=slack.url)])
    link = slack.requests[0].json["blocks"][-1]["text"]["text"]
    assert link.endswith("/overview|Open in Firstcall>")
