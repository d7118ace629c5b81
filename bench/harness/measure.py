"""Time, CPU, memory and statements."""

import asyncio
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from time import perf_counter

import psutil
from sqlalchemy import Engine, event

from bench.harness.report import expect
from tests.support.deployment import Deployment

_SAMPLE_SECONDS = 0.02


@dataclass
class Usage:
    seconds: float = 0
    cpu_seconds: float = 0
    peak_rss_bytes: int = 0


@contextmanager
def measure(pid: int | None = None) -> Iterator[Usage]:
    """What a process, by default this one, uses during the block. It must outlive the block."""
    process, usage, done = psutil.Process(pid), Usage(), threading.Event()

    def sample_memory() -> None:
        while True:
            usage.peak_rss_bytes = max(usage.peak_rss_bytes, process.memory_info().rss)
            if done.wait(_SAMPLE_SECONDS):
                return

    sampler = threading.Thread(target=sample_memory)
    sampler.start()
    cpu_before, start = _cpu_seconds([process]), perf_counter()
    try:
        yield usage
        usage.seconds = perf_counter() - start
        usage.cpu_seconds = _cpu_seconds([process]) - cpu_before
    finally:
        done.set()
        sampler.join()


async def peak_memory(process: asyncio.subprocess.Process) -> int:
    """Waits for a command to end."""
    peak = 0
    with suppress(psutil.NoSuchProcess):
        while process.returncode is None:
            peak = max(peak, psutil.Process(process.pid).memory_info().rss)
            await asyncio.sleep(_SAMPLE_SECONDS)
    expect("exit code", await process.wait(), 0)
    return peak


@dataclass
class StatementCount:
    total: int = 0

    def add(self, *_: object) -> None:
        self.total += 1


@contextmanager
def count_statements() -> Iterator[StatementCount]:
    """Those that this process runs through SQLAlchemy, which leaves out COPY."""
    statements = StatementCount()
    event.listen(Engine, "before_cursor_execute", statements.add)
    try:
        yield statements
    finally:
        event.remove(Engine, "before_cursor_execute", statements.add)


async def postgres_cpu_seconds(deployment: Deployment) -> float:
    """The CPU time so far of all PostgreSQL's processes, those that have ended included."""
    ((pid,),) = await deployment.sql(
        "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'"
    )
    postmaster = psutil.Process(psutil.Process(pid).ppid())
    return _cpu_seconds([postmaster, *postmaster.children()])


def _cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total
