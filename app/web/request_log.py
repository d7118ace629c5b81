"""Giving each request an id, counting its reply, and logging it if it failed."""

import logging
import random
import re
import time
from collections import Counter
from contextlib import suppress
from urllib.parse import quote

import msgspec
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.logs import request_id
from app.web.http import error_response

logger = logging.getLogger(__name__)
_HEADER = b"x-request-id"
_SANE_ID = re.compile(rb"[\w.:=+/-]{1,128}")
_MAX_PATH_LENGTH = 200


class _Extensions(msgspec.Struct):
    code: str


class _Error(msgspec.Struct):
    extensions: _Extensions


class _Failure(msgspec.Struct):
    errors: list[_Error] = []


class RequestLog:
    def __init__(self, app: ASGIApp, replies: Counter[int], log_successes: bool) -> None:
        self._app = app
        self._replies = replies
        self._log_successes = log_successes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        began, own_id = time.perf_counter(), _id_of(scope)
        status = 0
        codes: list[str] = []

        async def watch(message: Message) -> None:
            nonlocal status, codes
            if message["type"] in ("http.response.start", "websocket.accept"):
                status = message.get("status", 101)
                self._replies[status] += 1
                message["headers"] = [*message.get("headers", ()), (_HEADER, own_id)]
            # GraphQL fails with a status of 200.
            elif b'"errors":[' in message.get("body", b""):
                codes = _codes_in(message["body"])
            await send(message)

        token = request_id.set(own_id.decode())
        try:
            await self._app(scope, receive, watch)
        except Exception as error:
            response, codes = error_response(error), ["INTERNAL"]
            if scope["type"] == "http" and not status:
                await response(scope, receive, watch)
        finally:
            failed = bool(codes) or not 0 < status < 400
            if failed or self._log_successes:
                _log(scope, status, codes, time.perf_counter() - began, failed=failed)
            request_id.reset(token)


def _id_of(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == _HEADER and _SANE_ID.fullmatch(value):
            return bytes(value)
    return b"%016x" % random.getrandbits(64)


def _codes_in(body: bytes) -> list[str]:
    with suppress(msgspec.DecodeError):
        errors = msgspec.json.decode(body, type=_Failure).errors
        return sorted({error.extensions.code for error in errors})
    return []


def _log(scope: Scope, status: int, codes: list[str], seconds: float, *, failed: bool) -> None:
    logger.log(
        logging.WARNING if failed else logging.INFO,
        "Request failed" if failed else "Request answered",
        extra={
            "method": scope.get("method", "GET"),
            "path": quote(scope["path"][:_MAX_PATH_LENGTH], errors="replace"),
            "status": status,
            "codes": codes,
            "duration_ms": round(seconds * 1_000, 1),
        },
    )
