"""Settings, read from FIRSTCALL_* environment variables."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.domain.errors import SetupError


def _split(value: str | list[str]) -> list[str]:
    return value.replace(",", " ").split() if isinstance(value, str) else value


CommaSeparated = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FIRSTCALL_", env_ignore_empty=True)

    data_dir: Path | None = None
    database_url: str = ""
    redis_url: str = ""
    cors_origins: CommaSeparated = []
    max_tools: PositiveInt = 5_000
    max_clients: PositiveInt = 200
    max_pending_events: PositiveInt = 100_000
    feed_calls: PositiveInt = 20_000
    max_subscriptions_per_key: PositiveInt = 250
    statement_timeout_seconds: PositiveFloat = 15
    sweep_seconds: PositiveFloat = 120
    public_url: str = "http://127.0.0.1:8000"
    smtp_url: str = ""
    smtp_from: str = ""
    allowed_destinations: CommaSeparated = []
    log_format: Literal["auto", "json", "text"] = "auto"
    log_requests: bool = False
    log_error_messages: bool = False


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        raise SetupError(f"FIRSTCALL_{str(problem['loc'][0]).upper()}: {problem['msg']}") from None
