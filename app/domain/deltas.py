"""A figure beside the same figure in the window just before."""

from dataclasses import dataclass

from app.domain.metrics import CATALOGUE, Direction, Metric


@dataclass(frozen=True)
class Delta:
    metric: Metric
    value: float | None
    previous: float | None

    @property
    def difference(self) -> float | None:
        return self.value - self.previous if self.value is not None and self.previous else None

    @property
    def change(self) -> float | None:
        difference = self.difference
        return difference / self.previous if difference is not None and self.previous else None

    @property
    def improved(self) -> bool | None:
        if (difference := self.difference) is None:
            return None
        higher_is_better = CATALOGUE[self.metric].better is Direction.HIGHER
        return difference > 0 if higher_is_better else difference < 0
