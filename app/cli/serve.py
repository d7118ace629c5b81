"""`firstcall serve`."""

import click

from app.access import FIRST_SERVER_NAME, create_first_keys
from app.cli.environment import backends, with_database
from app.cli.listening import address_options, listening, run_api
from app.domain.clock import utc_now
from app.settings import load_settings


@click.command()
@address_options
@click.option("--no-worker", is_flag=True, help="Run no job in this process.")
def serve(host: str, port: int, no_worker: bool) -> None:
    """Migrate, then run the API and the job worker."""
    with (
        listening(host, port) as (listener, url),
        backends(load_settings(), redis=True) as settings,
    ):
        if first_keys := with_database(settings, lambda db: create_first_keys(db, utc_now())):
            click.echo(_welcome(url, *first_keys))
        run_api(listener, url, settings, run_worker=not no_worker)


def _welcome(url: str, admin_secret: str, ingest_secret: str) -> str:
    return f"""
Welcome to Firstcall. These keys are shown only once; paste the lines into another terminal:

  export ADMIN_KEY={admin_secret}
  export INGEST_KEY={ingest_secret}

The admin key reads and manages everything. The ingest key writes to "{FIRST_SERVER_NAME}".
Next, open {url} and sign in with the admin key: it shows how to send a first call.
"""
