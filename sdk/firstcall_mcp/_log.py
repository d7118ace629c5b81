"""Warnings that cannot flood a log."""

import logging
from time import monotonic

_QUIET_SECONDS = 60
_logger = logging.getLogger("firstcall_mcp")
_quiet_until: dict[str, float] = {}


def warn(template: str, *values: object) -> None:
    if monotonic() >= _quiet_until.get(template, 0):
        _quiet_until[template] = monotonic() + _QUIET_SECONDS
        _logger.warning(template, *values)
