"""A message as each service takes it, with strangers' names kept as text."""

import html
import re
from datetime import datetime
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, parseaddr

from msgspec import json
from standardwebhooks import Webhook

from app.domain.delivery import Message

_SLACK_HEADER = 150
_SLACK_SECTION = 3_000
_DISCORD_CONTENT = 2_000
_DISCORD_SUPPRESS_EMBEDS = 1 << 2
_SUBJECT = 200
_CHAT_LINK = 1_000
# Control characters, line separators and the marks that reorder text.
_CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
_LINK_MARKS = re.compile(r":(?=//)|(?<=\bwww)\.", re.IGNORECASE)


def webhook(message: Message, link: str) -> bytes:
    data = message.data | {"title": message.title, "lines": message.lines, "url": link}
    return json.encode({"type": message.type, "timestamp": message.at, "data": data})


def signature(secret: str, message_id: str, now: datetime, body: bytes) -> dict[str, str]:
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, now, body),
    }


def slack(message: Message, link: str) -> bytes:
    def block(kind: str, text: str) -> dict[str, object]:
        return {"type": kind, "text": {"type": "plain_text", "text": text, "emoji": False}}

    title = _for_slack(_plain(message.title), _SLACK_HEADER)
    lines = _for_slack(_plain_lines(message.lines), _SLACK_SECTION)
    footer = {
        "type": "mrkdwn",
        "text": f"<{html.escape(_short(link), quote=False)}|Open in Firstcall>",
    }
    blocks = [block("header", title), *([block("section", lines)] if lines else [])]
    return json.encode(
        {
            # The notification's text, where Slack would find bare domains and @names.
            "text": re.sub(r"[@.](?=[^\W\d])", "\\g<0>\u200b", title),
            "mrkdwn": False,
            "unfurl_links": False,
            "unfurl_media": False,
            "blocks": [*blocks, {"type": "section", "text": footer}],
        }
    )


def discord(message: Message, link: str) -> bytes:
    # Nothing is markup inside a code block, and only backticks could end it.
    text = _plain_lines([message.title, *message.lines]).replace("`", "'")
    opening, closing = "```\n", f"\n```\n<{_short(link)}>"
    room = _DISCORD_CONTENT - len(opening + closing)
    return json.encode(
        {
            "content": opening + _cut(text, room) + closing,
            "allowed_mentions": {"parse": []},
            "flags": _DISCORD_SUPPRESS_EMBEDS,
        }
    )


def mail(
    message: Message, link: str, message_id: str, sender: str, recipients: list[str]
) -> EmailMessage:
    letter = EmailMessage(SMTP.clone(cte_type="7bit"))
    letter["From"] = sender
    letter["To"] = ", ".join(recipients)
    # "=?" would open an encoded word, which can decode to a line break.
    letter["Subject"] = _cut(_plain(message.title).replace("=?", "= ?"), _SUBJECT)
    letter["Date"] = format_datetime(message.at)
    letter["Message-ID"] = f"<{message_id}@{parseaddr(sender)[1].partition('@')[2] or 'firstcall'}>"
    letter["Auto-Submitted"] = "auto-generated"
    letter.set_content(_plain_lines([message.title, "", *message.lines]) + f"\n\n{link}\n")
    return letter


def _short(link: str) -> str:
    """Long names in a link's filter must not push a chat message over its limit."""
    return link if len(link) <= _CHAT_LINK else link.partition("?")[0]


def _plain(text: str) -> str:
    """One line, with its URLs broken so that no reader's program makes links of them."""
    return _LINK_MARKS.sub(r"[\g<0>]", _CONTROLS.sub(" ", text))


def _plain_lines(lines: list[str]) -> str:
    return "\n".join(map(_plain, lines))


def _for_slack(text: str, limit: int) -> str:
    return re.sub(r"&\w*…$", "…", _cut(html.escape(text, quote=False), limit))


def _cut(text: str, limit: int) -> str:
    """Counts UTF-16 units, the strictest way that a service may count characters."""
    units = text.encode("utf-16-le")
    if len(units) <= 2 * limit:
        return text
    return units[: 2 * (limit - 1)].decode("utf-16-le", "ignore") + "…"
