"""`firstcall serve`."""

import click

from app.access import FIRST_SERVER_NAME, create_first_keys
from app.cli.environment import backends, with_database
from app.cli.listening import address_options, listening, run_api, run_api_processes
from app.db.database import connection_limit
from app.domain.clock import utc_now
from app.domain.errors import SetupError
from app.services import POOL_SIZES
from app.settings import Settings, load_settings


@click.command()
@address_options
@click.option(
    "--workers",
    default=1,
    show_default=True,
    type=click.IntRange(1),
    help="How many API processes share the port.",
)
@click.option("--no-worker", is_flag=True, help="Run no job.")
def serve(host: str, port: int, workers: int, no_worker: bool) -> None:
    """Migrate, then run the API and the job worker."""
    with (
        listening(host, port) as (listener, url),
        backends(load_settings(), redis=True) as settings,
    ):
        if workers > 1:
            _check_connections(settings, workers, run_worker=not no_worker)
        if first_keys := with_database(settings, lambda db: create_first_keys(db, utc_now())):
            click.echo(_welcome(url, *first_keys))
        if workers > 1:
            run_api_processes(listener, url, settings, workers, run_worker=not no_worker)
        else:
            run_api(listener, url, settings, run_worker=not no_worker)


def _check_connections(settings: Settings, workers: int, *, run_worker: bool) -> None:
    """Pools fill only under load, which is the worst time to find that they do not fit."""
    # The job worker needs no more than an API process does.
    needed = (workers + run_worker) * sum(POOL_SIZES)
    limit = with_database(settings, connection_limit)
    if limit and needed > limit:
        raise SetupError(
            f"--workers {workers} may open {needed} connections, and PostgreSQL takes {limit}: "
            "run fewer, raise max_connections, or put PgBouncer in front."
        )


def _welcome(url: str, admin_secret: str, ingest_secret: str) -> str:
    return f"""
Welcome to Firstcall. These keys are shown only once; paste the lines into another terminal:

  export ADMIN_KEY={admin_secret}
  export INGEST_KEY={ingest_secret}

The admin key reads and manages everything. The ingest key writes to "{FIRST_SERVER_NAME}".
Next, open {url} and sign in with the admin key: it shows how to send a first call.
"""
