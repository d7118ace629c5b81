"""Whether new identities have taken over the work of one that is down."""

from collections import Counter
from collections.abc import Sequence

from app.domain.evasion.baselines import Usual
from app.domain.evasion.hours import MODEL_TOOL_ID, Effort, IdentityHour
from app.domain.evasion.settings import DetectionSettings

_MAX_NAMED = 1_000


def _summed(efforts: Sequence[Effort]) -> Effort:
    return Effort(*map(sum, zip(Effort(0, 0, 0, 0), *efforts, strict=True)))


class _Pool:
    def __init__(self, hours: Sequence[IdentityHour]) -> None:
        self.ids = [hour.identity_id for hour in hours]
        self.effort = _summed([hour.effort for hour in hours])
        self.tokens = sum(hour.tokens for hour in hours)
        self.calls = sum(hour.calls for hour in hours)
        self._prompt_keys = {key for hour in hours for key in hour.prompt_keys}
        self._tool_calls = Counter[int]()
        for hour in hours:
            self._tool_calls.update(dict(zip(hour.tool_ids, hour.tool_calls, strict=True)))

    def looks_like(self, usual: Usual, settings: DetectionSettings) -> bool:
        familiar = sum(self._tool_calls[tool_id] for tool_id in {MODEL_TOOL_ID, *usual.tool_ids})
        if self.calls and familiar / self.calls < settings.spread_tool_share:
            return False
        both_prompt = self._prompt_keys and usual.prompt_keys
        return not (both_prompt and self._prompt_keys.isdisjoint(usual.prompt_keys))


class Newcomers:
    """One hour of the identities that first appeared as another went down."""

    def __init__(self, hours: Sequence[IdentityHour], settings: DetectionSettings) -> None:
        self._settings = settings
        self._small = _Pool([hour for hour in hours if hour.sessions < settings.floor])
        self._refused = [_Pool([hour]) for hour in hours if hour.ended_limited]

    def standing_in_for(self, own: IdentityHour, usual: Usual) -> list[int]:
        spending = self._spends_for_nothing(own, usual)
        if spending and self._small.looks_like(usual, self._settings):
            return self._small.ids[:_MAX_NAMED]
        return self._restarting_for(own, usual)[:_MAX_NAMED]

    def _spends_for_nothing(self, own: IdentityHour, usual: Usual) -> bool:
        pool, settings = self._small, self._settings
        spend = (
            (pool.tokens + own.tokens) / usual.tokens
            if usual.tokens
            else (pool.calls + own.calls) / max(usual.calls, 1)
        )
        return (
            len(pool.ids) >= settings.spread_identities
            and pool.effort.resolved_tasks + own.resolved_tasks < usual.resolved_tasks / 2
            and spend >= settings.spread_spend_share
        )

    def _restarting_for(self, own: IdentityHour, usual: Usual) -> list[int]:
        """Stronger evidence than spend, so fewer identities will do, of any size."""
        settings = self._settings
        # One that reopens under its own name explains its sessions without them.
        if own.reopened_sessions / max(own.sessions, 1) >= settings.reopened_share:
            return []
        alike = [one for one in self._refused if one.looks_like(usual, settings)]
        together = _summed([own.effort, *(one.effort for one in alike)])
        enough = len(alike) >= settings.restarting_identities
        return [one.ids[0] for one in alike] if enough and together.restarts_tasks(settings) else []
