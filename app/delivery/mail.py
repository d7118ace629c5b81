"""Handing mail to the operator's SMTP server."""

from email.message import EmailMessage
from ipaddress import ip_address

import aiosmtplib
from yarl import URL

from app.delivery.checks import smtp_problem
from app.domain.delivery import Reply
from app.settings import Settings


async def send_mail(settings: Settings, mail: EmailMessage) -> Reply:
    if problem := smtp_problem(settings):
        return Reply(error=problem)
    url = URL(settings.smtp_url)
    tls = url.scheme == "smtps"
    client = aiosmtplib.SMTP(
        hostname=url.raw_host, port=url.port or (465 if tls else 587), use_tls=tls
    )
    try:
        # This upgrades with STARTTLS whenever the server offers it.
        await client.connect()
        if url.user:
            if not _is_private(client):
                return Reply(error="The mail server offers no TLS, so the password was not sent.")
            await client.login(url.user, url.password or "")
        refused, _ = await client.send_message(mail)
    except aiosmtplib.SMTPRecipientsRefused as error:
        return Reply(error.recipients[0].code, "The mail server refused every recipient.")
    except aiosmtplib.SMTPAuthenticationError as error:
        return Reply(error.code, "The mail server refused the login in FIRSTCALL_SMTP_URL.")
    except aiosmtplib.SMTPResponseException as error:
        return Reply(error.code, f"The mail server answered {error.code}.")
    except aiosmtplib.SMTPConnectError:
        return Reply(error="Could not connect to the mail server in FIRSTCALL_SMTP_URL.")
    finally:
        client.close()
    if refused:
        code = min(response.code for response in refused.values())
        # Retrying a permanent refusal would only repeat the mail to the other recipients.
        return Reply(
            code, f"The mail server deferred a recipient with {code}." if code < 500 else None
        )
    return Reply(250)


def _is_private(client: aiosmtplib.SMTP) -> bool:
    encrypted = client.get_transport_info("ssl_object") is not None
    return encrypted or ip_address(client.get_transport_info("peername")[0]).is_loopback
