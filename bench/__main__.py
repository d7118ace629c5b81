import pkgutil
from importlib import import_module

import click
import uvloop

import bench
from bench.harness.options import Options

NAMES = [
    module.name
    for module in pkgutil.iter_modules(bench.__path__)
    if not module.ispkg and not module.name.startswith("_")
]


@click.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice(NAMES))
@click.option("--seed", default=1, show_default=True, help="Seeds the generated traffic.")
@click.option(
    "--scale",
    default=1.0,
    show_default=True,
    type=click.FloatRange(0, min_open=True),
    help="Multiplies each benchmark's amount of data.",
)
@click.option("--rounds", default=5, show_default=True, type=click.IntRange(1))
def main(names: tuple[str, ...], seed: int, scale: float, rounds: int) -> None:
    """Run benchmarks, each on a PostgreSQL and a Valkey of its own."""
    for name in names:
        uvloop.run(import_module(f"bench.{name}").run(Options(seed, scale, rounds)))


main(prog_name="python -m bench")
