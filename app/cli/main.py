"""The `firstcall` command."""

import sys

import click

from app.cli import admin, demo, jobs, operations, serve, transfer
from app.domain.errors import FirstcallError
from app.logs import configure_logging
from app.settings import load_settings


@click.group(
    commands=[
        serve.serve,
        demo.demo,
        jobs.worker,
        admin.keys,
        admin.servers,
        admin.db,
        jobs.jobs,
        transfer.import_events,
        transfer.export,
        operations.backup,
        operations.restore,
        operations.erase,
    ]
)
@click.version_option(package_name="firstcall")
def firstcall() -> None:
    """Analytics for MCP servers and the agents that call them."""
    configure_logging(load_settings())


def main() -> None:
    try:
        firstcall()
    except FirstcallError as error:
        sys.exit(f"Error: {error}")
