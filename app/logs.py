"""The log: one event a line on stderr, with no secret in it."""

import logging
import re
import sys
import traceback
from collections.abc import Iterator
from contextvars import ContextVar
from urllib.parse import unquote

import structlog
from structlog.typing import EventDict, Processor

from app.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_KEYS_AND_URLS = r"fc_(?:admin|read|ingest)_\w+|whsec_\S+|\b[a-z][a-z0-9+]{1,20}://\S+"
_URL_PASSWORDS = re.compile(r"://[^:/]*:(.+)@|password=([^&]+)")
# What tells errors of one type apart without quoting any input.
_ERROR_CODES = ("sqlstate", "constraint_name", "errno")


def configure_logging(settings: Settings) -> None:
    """Send every logger's lines, and warnings, through one formatter. Call it in each process."""
    as_text = settings.log_format == "text" or (
        settings.log_format == "auto" and sys.stderr.isatty()
    )
    renderer: Processor = (
        structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty())
        if as_text
        else structlog.processors.JSONRenderer()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.processors.TimeStamper("iso"),
                structlog.stdlib.add_log_level,
                structlog.stdlib.add_logger_name,
                structlog.stdlib.ExtraAdder(["method", "path", "status", "codes", "duration_ms"]),
                _add_origin,
                _describe_errors(with_messages=settings.log_error_messages),
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                _hide_secrets(settings),
                renderer,
            ]
        )
    )
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("app").setLevel(logging.INFO)
    logging.captureWarnings(True)


def _add_origin(_: object, __: str, event: EventDict) -> EventDict:
    event["pid"] = event["_record"].process
    if current := request_id.get():
        event["request_id"] = current
    return event


def _describe_errors(*, with_messages: bool) -> Processor:
    """An exception's message may quote any input, so by default only its type and place show."""

    def describe(_: object, __: str, event: EventDict) -> EventDict:
        error = event.pop("exc_info", (None, None))[1]
        if error and with_messages:
            event["exception"] = "".join(traceback.format_exception(error))
        elif error:
            event["exception"] = "".join(_outline(error, set()))
            # asyncio and arq repeat the message in their own.
            for quoted in filter(None, (repr(error), str(error))):
                event["event"] = event["event"].replace(quoted, type(error).__name__)
        return event

    return describe


def _outline(error: BaseException, seen: set[int]) -> Iterator[str]:
    seen.add(id(error))
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for cause in (error.__cause__ or error.__context__, *members):
        if cause and id(cause) not in seen:
            yield from _outline(cause, seen)
    yield "Traceback (most recent call last):\n"
    yield from traceback.format_tb(error.__traceback__)
    codes = [f"{name}={code}" for name in _ERROR_CODES if (code := getattr(error, name, None))]
    yield " ".join([f"{type(error).__module__}.{type(error).__qualname__}", *codes]) + "\n"


def _hide_secrets(settings: Settings) -> Processor:
    passwords = {
        re.escape(spelling)
        for url in (settings.database_url, settings.redis_url, settings.smtp_url)
        for found in _URL_PASSWORDS.findall(url)
        for spelling in ("".join(found), unquote("".join(found)))
    }
    secret = re.compile("|".join([_KEYS_AND_URLS, *sorted(passwords, key=len, reverse=True)]))

    def hide(_: object, __: str, event: EventDict) -> EventDict:
        for name in event.keys() & {"event", "exception", "path", "request_id"}:
            event[name] = secret.sub("[hidden]", event[name])
        return event

    return hide
