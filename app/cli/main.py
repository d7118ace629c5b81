"""The `firstcall` command."""

import logging
import sys

import click

from app.cli import admin, demo, jobs, serve, transfer
from app.domain.errors import FirstcallError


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
    ]
)
@click.version_option(package_name="firstcall")
def firstcall() -> None:
    """Analytics for MCP servers and the agents that call them."""


def main() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("app").setLevel(logging.INFO)
    try:
        firstcall()
    except FirstcallError as error:
        sys.exit(f"Error: {error}")
