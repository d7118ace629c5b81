"""Installs one conda-forge package. A process of its own, so that no other loads rattler."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler
from rattler.exceptions import GatewayError, InstallerError, SolverError

STALL_SECONDS = 20


async def download(package: str, prefix: Path) -> None:
    if prefix.exists():
        shutil.rmtree(prefix)
    cache = prefix / "downloads"
    cache.mkdir(parents=True)
    client = rattler.Client.default_client(max_retries=1)
    solving = rattler.solve(
        ["conda-forge"],
        [package],
        gateway=rattler.Gateway(cache_dir=cache, client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    records = await asyncio.wait_for(solving, STALL_SECONDS)
    await rattler.install(records, prefix, cache_dir=cache, client=client, show_progress=False)
    shutil.rmtree(cache)
    os.sync()  # The install is about to be marked complete, and that must survive a power cut.


def main(package: str, prefix: str) -> None:
    try:
        asyncio.run(download(package, Path(prefix)))
    except SolverError:
        sys.exit(f"conda-forge has no build of {package} for this platform")
    except (GatewayError, InstallerError, TimeoutError) as error:
        detail = str(error).strip().rpartition("\n")[2].strip() or "timed out"
        sys.exit(
            f"the download from conda-forge failed ({detail}). The first start needs the network"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
