"""Storing several requests' batches in one transaction."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from app.db import ingest as stored
from app.db.database import Connection, Database
from app.domain.calls import ABSENT
from app.domain.clock import DAY_US, midnight, to_micros, utc_now
from app.domain.columns import Array, Columns, concatenate, length, take
from app.domain.notes import RejectionReason
from app.feed.publisher import Publisher
from app.ingest.kinds import CALLS, EventKind
from app.ingest.names import NameCache
from app.ingest.results import IngestResult, Rejection
from app.ingest.screen import Batch
from app.settings import Settings


class Committer:
    """Commits one kind of event for one server, one at a time."""

    def __init__(
        self,
        db: Database,
        server_id: int,
        settings: Settings,
        publisher: Publisher | None = None,
        kind: EventKind = CALLS,
    ) -> None:
        self._publisher = publisher
        self._kind = kind
        self._db = db
        self._server_id = server_id
        self._settings = settings
        self._names = NameCache(server_id, settings)
        # Looking for repeats costs an index probe a call, so it is done only when they are about.
        self._expect_repeats = False

    async def commit(self, batches: Sequence[Batch]) -> list[IngestResult]:
        try:
            return await self._attempt(batches)
        except stored.AlreadyStored:
            self._expect_repeats = True
            return await self._attempt(batches)

    async def _attempt(self, batches: Sequence[Batch]) -> list[IngestResult]:
        events = concatenate([batch.columns for batch in batches])
        sizes = [length(batch.columns) for batch in batches]
        events["batch"] = np.repeat(np.arange(len(batches)), sizes)
        results = [IngestResult(rejected=list(batch.rejected)) for batch in batches]
        try:
            async with self._db.transaction() as connection:
                events = await self._write(connection, events, batches, results)
        except BaseException:
            self._names = NameCache(self._server_id, self._settings)
            raise

        if self._publisher and length(events):
            self._publisher.publish(self._server_id, events)
        accepted = np.bincount(events["batch"], minlength=len(batches)).tolist()
        for result, batch, size, count in zip(results, batches, sizes, accepted, strict=True):
            result.accepted = count
            result.duplicates = size + len(batch.rejected) - count - len(result.rejected)
            result.rejected.sort(key=lambda rejection: rejection.index)
        self._expect_repeats = any(result.duplicates for result in results)
        return results

    async def _write(
        self,
        connection: Connection,
        events: Columns,
        batches: Sequence[Batch],
        results: Sequence[IngestResult],
    ) -> Columns:
        """Store the new events, and return them."""
        count = length(events)
        ledger = await stored.begin_ingest(connection, self._server_id, count)
        events["server_id"] = np.full(count, self._server_id)
        events["arrival"] = np.arange(count) + ledger.first_arrival
        # Arrival numbers are unique, so calls with no id are never merged.
        events["id_key"] = np.where(events["id_key"] == ABSENT, events["arrival"], events["id_key"])

        if (sealed := await self._on_sealed_days(connection, events, ledger)).any():
            for place, index in zip(events["batch"][sealed], events["index"][sealed], strict=True):
                field = batches[place].spell(self._kind.time)
                message = f"{field} is on a day that is past retention and has been cleaned up."
                rejection = Rejection(int(index), field, RejectionReason.DAY_SEALED, message)
                results[place].rejected.append(rejection)
            events = take(events, ~sealed)
        if self._expect_repeats:
            events = await self._without_repeats(connection, events)

        notes = Counter[str](item.reason for result in results for item in result.rejected)
        if length(events):
            self._names.keep_if_current(ledger.names_epoch)
            await self._names.resolve(connection, events, notes)
            await stored.store_events(connection, self._kind.table, self._server_id, events)
        if notes:
            await stored.add_notes(connection, self._server_id, utc_now().date(), notes)
        return events

    async def _on_sealed_days(
        self, connection: Connection, events: Columns, ledger: stored.Ledger
    ) -> Array:
        day_starts = events[self._kind.time] // DAY_US * DAY_US
        last = ledger.last_sealed_day
        if last is None or not (day_starts <= to_micros(midnight(last))).any():
            return np.zeros(length(events), bool)
        days = await stored.sealed_days(connection, self._server_id)
        return np.isin(day_starts, [to_micros(midnight(day)) for day in days])

    async def _without_repeats(self, connection: Connection, events: Columns) -> Columns:
        keys = np.column_stack([events[name] for name in self._kind.unique_by])
        events = take(events, np.sort(np.unique(keys, axis=0, return_index=True)[1]))
        known = await stored.find_stored(connection, self._kind.table, self._server_id, events)
        return take(events, np.delete(np.arange(length(events)), known))
