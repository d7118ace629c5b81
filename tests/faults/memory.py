"""A process's peak memory, as Linux keeps it."""

import re
from pathlib import Path

import pytest

MAX_MEGABYTES = 250


def peak_megabytes(api):
    status = Path(f"/proc/{api.running.process.pid}/status")
    if not status.exists():
        pytest.skip("Peak memory is read from /proc")
    return int(re.search(r"VmHWM:\s+(\d+)", status.read_text())[1]) * 1_024 / 1e6
