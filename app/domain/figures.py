"""The one definition of every figure, for totals, sparklines, insights and alerts alike."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from app.domain.counters import LATENCY_BAND_EDGES_MS, Counts
from app.domain.latency import Histogram
from app.domain.sequences import Miss


@dataclass(frozen=True)
class Pricing:
    bytes_per_token: float
    usd_per_million_tokens: float

    def tokens(self, size: float) -> float:
        return size / self.bytes_per_token

    def usd(self, size: float) -> float:
        return self.tokens(size) * self.usd_per_million_tokens / 1_000_000


class NightlyGap(StrEnum):
    NOT_YET_COMPUTED = "NOT_YET_COMPUTED"
    NO_SEQUENCE = "NO_SEQUENCE"


class LatencyBand(NamedTuple):
    from_ms: int
    under_ms: int | None
    calls: int
    share: float


class MissCount(NamedTuple):
    reason: Miss
    calls: int
    share: float


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


@dataclass
class Figures:
    """With no calls a figure is 0; with calls that cannot give it, None."""

    counts: Counts
    pricing: Pricing
    # A session has no tool, so session figures are blank wherever a tool narrows the scope.
    per_tool: bool

    def __getattr__(self, counter: str) -> int:
        """A counter with no rule below is a figure as it stands."""
        value: int = getattr(self.counts, counter)
        return value

    @property
    def errors(self) -> int:
        return self.bad_args + self.tool_errors + self.crashes + self.rate_limited

    @property
    def error_rate(self) -> float:
        return share(self.errors, self.calls)

    @property
    def empty_rate(self) -> float:
        return share(self.empties, self.calls)

    @property
    def nightly_gap(self) -> NightlyGap | None:
        if self.judged or not self.calls:
            return None
        hopeless = self.walked or not (self.with_session or self.with_identity)
        return NightlyGap.NO_SEQUENCE if hopeless else NightlyGap.NOT_YET_COMPUTED

    @property
    def retries(self) -> int | None:
        return None if self.nightly_gap else self.counts.retries

    @property
    def first_call_rate(self) -> float | None:
        return None if self.nightly_gap else share(self.first_call_ok, self.judged)

    @property
    def misses(self) -> list[MissCount] | None:
        """Commonest first."""
        if self.nightly_gap:
            return None
        counts = {reason: getattr(self.counts, reason.counter) for reason in Miss}
        found = [MissCount(why, n, share(n, self.judged)) for why, n in counts.items() if n]
        return sorted(found, key=lambda miss: -miss.calls)

    @property
    def latency_bands(self) -> list[LatencyBand]:
        counts = self.under_100_ms, self.under_500_ms, self.under_2000_ms, self.slow
        bands = zip(
            (0, *LATENCY_BAND_EDGES_MS), (*LATENCY_BAND_EDGES_MS, None), counts, strict=True
        )
        return [LatencyBand(low, high, n, share(n, self.calls)) for low, high, n in bands]

    @cached_property
    def _histogram(self) -> Histogram:
        return Histogram(self.counts.latency)

    @property
    def p50_latency_ms(self) -> float | None:
        return self._histogram.percentile(50)

    @property
    def p95_latency_ms(self) -> float | None:
        return self._histogram.percentile(95)

    @property
    def p99_latency_ms(self) -> float | None:
        return self._histogram.percentile(99)

    @property
    def response_bytes(self) -> int | None:
        return None if self.calls and not self.with_size else self.counts.response_bytes

    @property
    def avg_response_bytes(self) -> float | None:
        size = self.response_bytes
        return None if size is None else share(size, self.with_size)

    @property
    def cost_usd(self) -> float | None:
        size = self.response_bytes
        return None if size is None else self.pricing.usd(size)

    @property
    def sessions(self) -> int | None:
        return None if self.per_tool else self.counts.sessions

    @property
    def cost_per_session_usd(self) -> float | None:
        cost, sessions = self.cost_usd, self.sessions
        if cost is None or sessions is None or (self.calls and not sessions):
            return None
        return share(cost, sessions)
