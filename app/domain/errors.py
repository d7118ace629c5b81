"""Failures that a user is meant to read: each names its cause and the way out."""

from typing import ClassVar


class FirstcallError(Exception):
    code: ClassVar[str] = "INTERNAL"


class SetupError(FirstcallError):
    """The process cannot start as it is configured."""


class Unauthenticated(FirstcallError):
    code = "UNAUTHENTICATED"


class Forbidden(FirstcallError):
    code = "FORBIDDEN"


class NotFound(FirstcallError):
    code = "NOT_FOUND"


class BadInput(FirstcallError):
    code = "BAD_INPUT"

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class LimitExceeded(FirstcallError):
    code = "LIMIT_EXCEEDED"


class TryLater(FirstcallError):
    """The same request may succeed after `retry_after` seconds."""

    def __init__(self, message: str, retry_after: int = 1) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Throttled(TryLater):
    code = "LIMIT_EXCEEDED"


class Unavailable(TryLater):
    code = "UNAVAILABLE"


def check_range(value: float | None, field: str, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise BadInput(f"{field} must be from {low:,} to {high:,}.", field)
