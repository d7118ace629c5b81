"""Posting to a receiver that is not trusted."""

import socket
from collections.abc import Mapping, Sequence
from datetime import UTC
from email.utils import parsedate_to_datetime

import aiohttp
from yarl import URL

from app.delivery.destinations import is_allowed
from app.domain.clock import utc_now
from app.domain.delivery import Reply

_REFUSED = (
    "The destination is not a public address. To allow it, list it in"
    " FIRSTCALL_ALLOWED_DESTINATIONS."
)


async def post(url: URL, body: bytes, headers: Mapping[str, str], listed: Sequence[str]) -> Reply:
    verdicts: list[bool] = []

    def guarded_socket(target: aiohttp.AddrInfoType) -> socket.socket:
        # Judging the very address to be dialled leaves DNS no chance to change its answer.
        family, kind, protocol, _, address = target
        verdicts.append(is_allowed(url.raw_host or "", str(address[0]), listed))
        if not verdicts[-1]:
            raise PermissionError
        return socket.socket(family, kind, protocol)

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(socket_factory=guarded_socket),
        headers={"content-type": "application/json", "user-agent": "Firstcall", **headers},
        trust_env=False,
        auto_decompress=False,
    ) as session:
        try:
            # The body is never asked for, so no more of it arrives than fits a buffer.
            async with session.post(url, data=body, allow_redirects=False) as response:
                return _reply(response.status, response.headers.get("retry-after", ""))
        except aiohttp.ClientConnectorDNSError:
            return Reply(error="The host name was not found.")
        except aiohttp.ClientSSLError:
            return Reply(error="TLS failed: check the receiver's certificate.")
        except aiohttp.ClientConnectorError:
            return Reply(error="Could not connect." if any(verdicts) else _REFUSED)


def _reply(status: int, retry_after: str) -> Reply:
    if 200 <= status < 300:
        return Reply(status)
    hint = " Redirects are not followed." if 300 <= status < 400 else ""
    return Reply(status, f"The receiver answered {status}.{hint}", _seconds(retry_after))


def _seconds(retry_after: str) -> float:
    """Retry-After holds seconds or a date."""
    try:
        if retry_after[:1].isdigit():
            return float(retry_after)
        instant = parsedate_to_datetime(retry_after)
        return (instant.replace(tzinfo=instant.tzinfo or UTC) - utc_now()).total_seconds()
    except (ValueError, OverflowError):
        return 0
