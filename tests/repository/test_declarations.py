"""What is declared in one place and must hold in another."""

from pathlib import Path

from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from graphql import (
    build_client_schema,
    build_schema,
    find_breaking_changes,
    get_introspection_query,
    is_specified_scalar_type,
)

from app.db.migrate import migrate
from app.db.tables import metadata


async def test_migrations_build_the_declared_tables(fresh):
    def differences(connection):
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        return compare_metadata(context, metadata)

    await migrate(fresh.db)
    async with fresh.db.transaction() as connection:
        assert await connection.run_sync(differences) == []


async def test_the_planner_never_takes_a_new_server_for_an_empty_one(fresh):
    await migrate(fresh.db)
    blind = await fresh.sql(
        """SELECT attrelid::regclass::text FROM pg_attribute
        WHERE attname = 'server_id' AND attstattarget = 0"""
    )
    bulk = {table.name for table in metadata.tables.values() if table.info.get("bulk")}
    assert {name for (name,) in blind} == bulk


async def test_everything_in_the_schema_has_a_description(admin):
    schema = build_client_schema(await admin.data(get_introspection_query()))
    parts = {}
    for name, kind in schema.type_map.items():
        if name.startswith("__") or is_specified_scalar_type(kind):
            continue
        parts[name] = kind
        for member, part in (getattr(kind, "fields", None) or getattr(kind, "values", {})).items():
            parts[f"{name}.{member}"] = part
            for argument, value in getattr(part, "args", {}).items():
                parts[f"{name}.{member}({argument})"] = value
    assert "Metrics.sparkline(step)" in parts
    assert [name for name, part in parts.items() if not part.description] == []


async def test_the_schema_keeps_the_contract(admin):
    contract = build_schema(Path(__file__).with_name("contract.graphql").read_text())
    served = build_client_schema(await admin.data(get_introspection_query()))
    assert [change.description for change in find_breaking_changes(contract, served)] == []
