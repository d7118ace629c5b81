"""Benchmarks: `python -m bench NAME...`.

Each module here is one benchmark, with an `async def run(options: Options)`. What they share is
in `bench.harness`.
"""
