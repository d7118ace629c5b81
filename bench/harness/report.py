"""Checking and printing results."""

from collections.abc import Mapping, Sequence
from statistics import median

import click
from tabulate import tabulate


def expect(what: str, found: object, wanted: object) -> None:
    """A figure for work that was not done is worthless, so a wrong result ends the run."""
    if found != wanted:
        raise click.ClickException(f"{what}: found {found}, expected {wanted}.")


def ratio(figures: Sequence[float], baselines: Sequence[float]) -> str:
    """The median and range of each round's figure over the same round's baseline."""
    ratios = [figure / baseline for figure, baseline in zip(figures, baselines, strict=True)]
    return f"{median(ratios):.0%} ({min(ratios):.0%} to {max(ratios):.0%})"


def print_table(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    table = tabulate(rows, headers="keys", tablefmt="github", intfmt=",", floatfmt=",.1f")
    click.echo(f"\n{title}\n\n{table}")
