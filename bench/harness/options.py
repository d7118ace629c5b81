"""What the command line gives every benchmark."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    seed: int
    scale: float
    rounds: int

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))
