"""What each kind of channel needs. No error repeats a URL or a secret."""

import secrets
from base64 import b64decode, b64encode
from typing import Any

from yarl import URL

from app.domain.delivery import ChannelKind
from app.domain.errors import BadInput
from app.domain.text import is_storable
from app.settings import Settings

_MAX_URL_LENGTH = 2_000
_MAX_RECIPIENTS = 50
_SECRET_PREFIX = "whsec_"


def new_signing_secret() -> str:
    return _SECRET_PREFIX + b64encode(secrets.token_bytes(32)).decode()


def checked_target(
    kind: ChannelKind, url: str | None, recipients: list[str] | None, signing_secret: str | None
) -> dict[str, Any]:
    """The columns for those values that are given."""
    values: dict[str, Any] = {}
    if url is not None:
        _require(kind is not ChannelKind.EMAIL, "url", "is not for EMAIL channels")
        values["url"] = _checked_url(url.strip())
    if recipients is not None:
        _require(kind is ChannelKind.EMAIL, "recipients", "is only for EMAIL channels")
        values["recipients"] = _checked_recipients(recipients)
    if signing_secret is not None:
        _require(kind is ChannelKind.WEBHOOK, "signingSecret", "is only for WEBHOOK channels")
        values["signing_secret"] = _checked_secret(signing_secret.strip())
    return values


def smtp_problem(settings: Settings) -> str | None:
    if not _is_url(settings.smtp_url, "smtp", "smtps"):
        return "Email needs FIRSTCALL_SMTP_URL, such as smtp://user:password@host:587."
    if "@" not in settings.smtp_from:
        return "Email needs FIRSTCALL_SMTP_FROM, the address to send from."
    return None


def _require(holds: bool, field: str, complaint: str) -> None:
    if not holds:
        raise BadInput(f"{field} {complaint}.", field)


def _is_url(text: str, *schemes: str) -> bool:
    try:
        url = URL(text)
        return url.scheme in schemes and bool(url.host)
    except ValueError:
        return False


def _checked_url(url: str) -> str:
    _require(len(url) <= _MAX_URL_LENGTH, "url", f"must be at most {_MAX_URL_LENGTH:,} characters")
    valid = is_storable(url) and len(url.split()) == 1 and _is_url(url, "http", "https")
    _require(valid, "url", "must be an https:// or http:// URL")
    return url


def _checked_recipients(recipients: list[str]) -> list[str]:
    # Slow to import, and rarely needed.
    from email_validator import EmailNotValidError, validate_email

    fits = 0 < len(recipients) <= _MAX_RECIPIENTS
    _require(fits, "recipients", f"must hold 1 to {_MAX_RECIPIENTS} addresses")
    addresses = []
    for index, text in enumerate(recipients):
        try:
            valid = validate_email(text.strip(), check_deliverability=False, allow_smtputf8=False)
        except EmailNotValidError as error:
            raise BadInput(f"recipients[{index}]: {error}", "recipients") from None
        addresses.append(str(valid.ascii_email))
    return list(dict.fromkeys(addresses))


def _checked_secret(secret: str) -> str:
    try:
        size = len(b64decode(secret.removeprefix(_SECRET_PREFIX), validate=True))
    except ValueError:
        size = 0
    _require(24 <= size <= 64, "signingSecret", "must be whsec_ and 24 to 64 bytes in base64")
    return secret
