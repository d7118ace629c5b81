from collections.abc import Sequence


class Failure(Exception):
    """Why a server cannot start: a clause that goes inside the line the user reads."""


def cause_in(output: Sequence[str]) -> str:
    """The line of a failed program's output that best says why."""
    for line in output:
        for label in ("FATAL:", "PANIC:", "error:"):
            if label in line:
                return line.partition(label)[2].strip()
    return output[-1].strip() if output else "no output"
