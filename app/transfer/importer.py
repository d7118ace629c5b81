"""Loading JSON Lines through the ingest pipeline's own checks and commits."""

import asyncio
import io
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

from app.db.database import Database
from app.db.occurrences import Occurrences
from app.domain.clock import utc_now
from app.domain.text import restored_keys_of
from app.ingest.commit import Committer
from app.ingest.kinds import CALLS, MODEL_CALLS, TASKS
from app.ingest.pipeline import Pipeline
from app.ingest.results import IngestResult
from app.ingest.screen import Batch, Items
from app.settings import Settings
from app.transfer.lines import Parser, read_chunks
from app.transfer.stable_ids import add_stable_ids

_KINDS = {"call": CALLS, "task": TASKS, "modelCall": MODEL_CALLS}
Problems = list[tuple[int, str]]


@dataclass
class _Chunk:
    tools: Items | None
    batches: dict[str, Batch]
    problems: Problems


@dataclass
class Importer:
    db: Database
    server_id: int
    settings: Settings
    accepted: int = 0
    duplicates: int = 0
    rejected: int = 0
    parser: Parser = field(default_factory=Parser)

    def __post_init__(self) -> None:
        # With no publisher: history does not belong in the live feed.
        self._committers = {
            name: Committer(self.db, self.server_id, self.settings, None, kind)
            for name, kind in _KINDS.items()
        }

    async def load(self, file: io.BufferedReader, report: Callable[[Problems], None]) -> None:
        """`report` is given each chunk's bad lines, by number, once the chunk is committed."""
        with closing(Occurrences()) as seen:
            chunks = self._prepare(file, seen)
            chunk = await asyncio.to_thread(next, chunks, None)
            while chunk:
                # The next chunk is parsed while PostgreSQL works on this one.
                storing = asyncio.create_task(self._store(chunk))
                try:
                    chunk = await asyncio.to_thread(next, chunks, None)
                finally:
                    report(await storing)

    def _prepare(self, file: io.BufferedReader, seen: Occurrences) -> Iterator[_Chunk]:
        number, tools = 1, Items([], [])
        for lines in read_chunks(file):
            parsed = self.parser.parse(lines, number)
            number += len(lines)
            chunk = _Chunk(None, {}, parsed.problems)
            for name, (records, numbers) in parsed.records.items():
                if records and name in _KINDS:
                    items = Items(records, numbers, keys_of=restored_keys_of)
                    chunk.batches[name] = _KINDS[name].screen(items, utc_now())
                    add_stable_ids(chunk.batches[name].columns, seen)
                elif records:
                    # Registering replaces the list, so each time it is the whole of it so far.
                    tools = Items([*tools.records, *records], [*(tools.indexes or ()), *numbers])
                    chunk.tools = tools
            yield chunk

    async def _store(self, chunk: _Chunk) -> Problems:
        results: list[IngestResult] = []
        if chunk.tools:
            registered = await Pipeline(self.db, self.settings).register_tools(
                self.server_id, chunk.tools
            )
            results.append(IngestResult(rejected=registered.rejected))
        for name, batch in chunk.batches.items():
            results += await self._committers[name].commit([batch])
        problems = chunk.problems + [
            (bad.index, bad.message) for one in results for bad in one.rejected
        ]
        self.accepted += sum(result.accepted for result in results)
        self.duplicates += sum(result.duplicates for result in results)
        self.rejected += len(problems)
        return sorted(problems)
