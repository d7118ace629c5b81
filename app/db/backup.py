"""What a backup holds, and the statements round a restore."""

import secrets
from typing import NamedTuple

from alembic.script import ScriptDirectory
from arq import ArqRedis
from sqlalchemy import exists, func, select, text

from app.db.database import Database
from app.db.migrate import alembic_config
from app.db.redis_keys import delete_matching
from app.db.tables import channels, keys, metadata, servers

VERSION_TABLE = "alembic_version"
TABLES = [VERSION_TABLE, *metadata.tables]
# Every version has these, so a dump without them is another program's.
LANDMARKS = {VERSION_TABLE, "servers", "calls", "server_days"}
_OTHER_CONNECTIONS = text(
    "(SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    " AND usename = session_user AND backend_type = 'client backend' AND pid <> pg_backend_pid())"
)


class Target(NamedTuple):
    major_version: int
    # Quoted for SQL.
    schema: str
    holds_data: bool
    other_connections: int


async def describe(db: Database) -> Target:
    version, *rest = (
        await db.rows(
            select(
                func.current_setting("server_version_num"),
                func.quote_ident(func.current_schema()),
                exists(servers.select()) | exists(keys.select()) | exists(channels.select()),
                _OTHER_CONNECTIONS,
            )
        )
    )[0]
    return Target(int(version) // 10_000, *rest)


def known_revisions() -> set[str]:
    return {one.revision for one in ScriptDirectory.from_config(alembic_config()).walk_revisions()}


def table_names(target: Target) -> list[str]:
    return [f"{target.schema}.{table}" for table in TABLES]


def before_restore(target: Target) -> str:
    return f"BEGIN; DROP TABLE {', '.join(table_names(target))};\n"


def after_restore(target: Target) -> str:
    """A new epoch makes any process that went unnoticed drop the name ids that it has cached."""
    return f"UPDATE {target.schema}.servers SET names_epoch = {secrets.randbits(62)}; COMMIT;\n"


async def analyze(db: Database) -> None:
    """A backup holds no statistics for the planner."""
    await db.rows(text(f"ANALYZE {', '.join(TABLES)}"))


async def forget_redis(redis: ArqRedis) -> None:
    """Feeds and cap counters go by server id, which may now be another server's."""
    await delete_matching(redis, "firstcall:*")
