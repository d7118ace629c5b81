"""One try at sending a message over any kind of channel."""

import asyncio

from yarl import URL

from app.delivery import formats
from app.delivery.http import post
from app.delivery.mail import send_mail
from app.domain.clock import utc_now
from app.domain.delivery import SEND_SECONDS, Channel, ChannelKind, Message, Reply
from app.settings import Settings


async def send(settings: Settings, channel: Channel, message_id: str, message: Message) -> Reply:
    try:
        async with asyncio.timeout(SEND_SECONDS):
            return await _send(settings, channel, message_id, message)
    except TimeoutError:
        return Reply(error=f"No answer within {SEND_SECONDS} seconds.")
    except Exception as error:
        # An exception's text may quote the URL or the receiver, so only its kind is told.
        return Reply(error=f"Sending failed: {type(error).__name__}.")


async def _send(settings: Settings, channel: Channel, message_id: str, message: Message) -> Reply:
    link = settings.public_url.rstrip("/") + message.path
    url, headers = URL(channel.url or ""), {}
    match channel.kind:
        case ChannelKind.EMAIL:
            mail = formats.mail(message, link, message_id, settings.smtp_from, channel.recipients)
            return await send_mail(settings, mail)
        case ChannelKind.SLACK:
            body = formats.slack(message, link)
        case ChannelKind.DISCORD:
            # Without `wait`, Discord reports success even for a message that it drops.
            url, body = url.update_query(wait="true"), formats.discord(message, link)
        case ChannelKind.WEBHOOK:
            assert channel.signing_secret
            body = formats.webhook(message, link)
            headers = formats.signature(channel.signing_secret, message_id, utc_now(), body)
    return await post(url, body, headers, settings.allowed_destinations)
