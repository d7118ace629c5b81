"""PostgreSQL's settings, for heavy appends on a machine that it shares with the API."""

import os
from contextlib import suppress
from pathlib import Path


def configuration() -> str:
    memory = _memory_megabytes()
    settings = {
        "max_connections": "200",
        "shared_buffers": f"{min(max(memory // 8, 32), 2048)}MB",
        "effective_cache_size": f"{memory // 2}MB",
        "work_mem": f"{min(max(memory // 256, 4), 64)}MB",
        "maintenance_work_mem": f"{min(max(memory // 32, 16), 512)}MB",
        # Each checkpoint makes every index page that is touched next go to the WAL whole.
        "max_wal_size": "4GB",
        "checkpoint_timeout": "15min",
        "random_page_cost": "1.1",
        "jit": "off",
        "timezone": "UTC",
        "log_timezone": "UTC",
        "log_checkpoints": "off",
        # An error's detail and context quote the rows that users sent.
        "log_error_verbosity": "terse",
    }
    lines = [f"{name} = '{value}'\n" for name, value in settings.items()]
    return "# Rewritten at every start. Change a setting with ALTER SYSTEM.\n" + "".join(lines)


def _memory_megabytes() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):  # A container's limit, when there is one.
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory // 2**20
