"""Each service gets a message that fits its limits, with names as text."""

import ssl

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from tests.support.receivers import http_receiver, smtp_receiver


async def test_long_messages_fit(office):
    long = "😀&" * 3_000
    async with http_receiver() as slack, http_receiver() as discord:
        await office.queue(await office.channel("SLACK", url=slack.url), long, lines=[long])
        await office.queue(await office.channel("DISCORD", url=discord.url + "?thread_id=7"), long)
        await office.deliver()
    header, section, _ = (block["text"]["text"] for block in slack.requests[0].json["blocks"])
    content = discord.requests[0].json["content"]
    for text, limit in ((header, 150), (section, 3_000), (content, 2_000)):
        assert limit - 10 < len(text.encode("utf-16-le")) / 2 <= limit
    assert content.endswith("…\n```\n<https://firstcall.example/look>")
    assert discord.requests[0].path.endswith("?thread_id=7&wait=true")


async def test_an_encoded_word_makes_no_mail_header(office):
    title = "=?utf-8?q?x=0D=0ABcc:_thief@example.com?= é"
    await office.queue(await office.channel("EMAIL", to=["ops@example.com"]), title)
    await office.deliver()
    ((recipients, mail),) = office.mailbox.mails
    assert (recipients, mail["Bcc"]) == (["ops@example.com"], None)
    assert mail["Subject"] == title.replace("=?", "= ?")


# aiosmtpd warns of its own deprecated attribute.
@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize("trusted", [True, False])
@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
async def test_a_password_goes_only_to_a_trusted_server(
    office, scheme, trusted, tmp_path, monkeypatch
):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    (authority if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    logins = []

    def log_in(server, session, envelope, mechanism, given):
        logins.append(tuple(given))
        return AuthResult(success=True)

    options = {"tls_context": tls} if scheme == "smtp" else {"ssl": tls, "auth_require_tls": False}
    async with smtp_receiver(authenticator=log_in, **options) as mailbox:
        url = f"{scheme}://me:p%40ss@127.0.0.1:{mailbox.port}"
        office.settings = office.settings.model_copy(update={"smtp_url": url})
        await office.queue(await office.channel("EMAIL", to=["ops@example.com"]), "one")
        await office.deliver()
    assert (logins, len(mailbox.mails)) == (([(b"me", b"p@ss")], 1) if trusted else ([], 0))
