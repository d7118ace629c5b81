"""`firstcall demo`."""

import click

from app.cli.environment import backends, data_dir, with_database
from app.cli.jobs import judge_history
from app.cli.listening import address_options, listening, run_api
from app.db.database import Database
from app.domain.clock import utc_now
from app.settings import load_settings


@click.command()
@address_options
def demo(host: str, port: int) -> None:
    """Run Firstcall on a month of simulated traffic, in a data folder of its own."""
    from app.demo.player import Player
    from app.demo.story import Story

    async def prepare(db: Database) -> str:
        secret = await player.set_up(db)
        click.echo("Sending a month of simulated traffic")
        await player.send_past(db, settings)
        await judge_history(db, player.server_id)
        return secret

    given, player = load_settings(), Player(Story(utc_now()))
    with listening(host, port) as (listener, url):
        # Simulated traffic must never reach a real deployment's servers.
        own = {"data_dir": data_dir(given) / "demo", "database_url": "", "redis_url": ""}
        with backends(given.model_copy(update=own | {"public_url": url}), redis=True) as settings:
            secret = with_database(settings, prepare)
            # Two weeks, so that the two before are there to compare with.
            link = f"{url}/#key={secret}&days=14"
            click.echo(f"\nAll that you will see is simulated. Open:\n\n  {link}\n")
            run_api(listener, url, settings, run_worker=True, companion=player.trickle)
