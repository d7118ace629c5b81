"""200 kills of the API, the worker, PostgreSQL and Valkey under load."""

import click

from bench.harness.options import Options
from bench.harness.report import expect, print_table
from bench.harness.stack import deployment
from tests.faults.killing import fault_run

_KILLS = 200


async def run(options: Options) -> None:
    async with deployment() as site:
        outcome = await fault_run(site, options.scaled(_KILLS), options.seed)
    senders = outcome.senders
    counts = {
        **{f"Kills: {victim}": count for victim, count in sorted(outcome.kills.items())},
        "Calls acknowledged": len(senders.calls),
        "Tasks acknowledged": len(senders.tasks),
        **{f"Requests: {reply}": count for reply, count in senders.replies.most_common()},
        "Resent events found already stored": senders.duplicates,
        **outcome.faults,
    }
    print_table("Faults", [{"": name, "Count": count} for name, count in counts.items()])
    for reply in senders.wrong[:10]:
        click.echo(f"Wrong reply: {reply}")
    for (logger, error), count in outcome.errors.most_common():
        click.echo(f"Logged {count} times by {logger}: {error}")
    for name, count in outcome.faults.items():
        expect(name, count, 0)
