"""Bringing a database up to the tables that this version needs."""

from functools import cache

import sqlalchemy
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, select

from app.db.database import Database
from app.db.locks import MIGRATION
from app.domain.errors import SetupError, Unavailable

MIN_POSTGRES_MAJOR = 15


def alembic_config(connection: sqlalchemy.Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "app.db:migrations")
    return config


@cache
def _revisions() -> list[str]:
    """Newest first."""
    scripts = ScriptDirectory.from_config(alembic_config())
    return [script.revision for script in scripts.walk_revisions()]


def _current_revision(connection: sqlalchemy.Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def _upgrade(connection: sqlalchemy.Connection) -> None:
    major = int((connection.dialect.server_version_info or (0,))[0])
    if major < MIN_POSTGRES_MAJOR:
        raise SetupError(f"PostgreSQL {major} is too old: use {MIN_POSTGRES_MAJOR} or newer.")
    encoding = connection.scalar(select(func.current_setting("server_encoding")))
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise SetupError(f"The database's encoding is {encoding}: create one with UTF8.")
    # Processes that start together take turns, and all but the first find nothing to do.
    connection.execute(select(func.pg_advisory_xact_lock(*MIGRATION)))
    current = _current_revision(connection)
    if current and current not in _revisions():
        raise SetupError("A newer Firstcall has migrated this database: upgrade this one too.")
    if current != _revisions()[0]:
        command.upgrade(alembic_config(connection), "head")


async def migrate(db: Database) -> None:
    """The first contact with a database, so every way in which a URL is wrong shows here."""
    try:
        async with db.transaction() as connection:
            await connection.run_sync(_upgrade)
    except Unavailable as error:
        raise SetupError(f"{error} Check FIRSTCALL_DATABASE_URL.") from None
    except sqlalchemy.exc.DBAPIError as error:
        cause = str(error.orig).splitlines()[0]
        raise SetupError(f"PostgreSQL refused: {cause}. Check FIRSTCALL_DATABASE_URL.") from None
    except (ValueError, OverflowError):
        # The driver's own words may quote part of the password.
        raise SetupError(
            "FIRSTCALL_DATABASE_URL cannot be read: check its port and options, "
            "and percent-encode special characters in the password."
        ) from None


async def is_migrated(db: Database) -> bool:
    async with db.transaction() as connection:
        return await connection.run_sync(_current_revision) == _revisions()[0]
