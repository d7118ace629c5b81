"""Arrays to and from PostgreSQL's binary COPY format, for rows of fixed width and no NULL."""

from collections.abc import Awaitable, Callable, Mapping
from datetime import date
from functools import cache

import numpy as np
from sqlalchemy import BigInteger, DateTime, Double, Integer, SmallInteger, Table

from app.db.database import Connection, driver
from app.domain.clock import midnight, to_micros
from app.domain.columns import Columns, length

INSTANT = "M8[us]"
_TYPES = {BigInteger: "i8", Integer: "i4", SmallInteger: "i2", Double: "f8", DateTime: INSTANT}
_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_TRAILER = b"\xff\xff"
_POSTGRES_EPOCH_US = to_micros(midnight(date(2000, 1, 1)))
_CHUNK_ROWS = 50_000


class RowFormat:
    def __init__(self, types: Mapping[str, str]) -> None:
        self.names = list(types)
        self._instants = [name for name, kind in types.items() if kind == INSTANT]
        layout = [("field count", ">i2")]
        for name, kind in types.items():
            layout += [(f"{name} width", ">i4"), (name, ">i8" if kind == INSTANT else f">{kind}")]
        self.dtype = np.dtype(layout)
        blank = np.zeros(1, self.dtype)
        blank["field count"] = len(types)
        for name in types:
            blank[f"{name} width"] = self.dtype[name].itemsize
        self._blank_row = blank.tobytes()

    def encode(self, columns: Columns) -> bytes:
        buffer = bytearray(self._blank_row) * length(columns)
        rows = np.frombuffer(buffer, self.dtype)
        for name in self.names:
            values = columns[name]
            rows[name] = values - _POSTGRES_EPOCH_US if name in self._instants else values
        return b"".join((_HEADER, buffer, _TRAILER))

    def decode(self, data: bytes | bytearray) -> Columns:
        rows = np.frombuffer(data, self.dtype)
        columns = {n: rows[n].astype(self.dtype[n].newbyteorder("=")) for n in self.names}
        for name in self._instants:
            columns[name] += _POSTGRES_EPOCH_US
        return columns


@cache
def table_format(table: Table) -> RowFormat:
    return RowFormat({column.name: _TYPES[type(column.type)] for column in table.columns})


async def copy_in(connection: Connection, table: Table, columns: Columns) -> None:
    row_format = table_format(table)
    await (await driver(connection)).copy_to_table(
        table.name,
        source=memoryview(row_format.encode(columns)),  # type: ignore[arg-type]
        columns=row_format.names,
        format="binary",
    )


async def copy_out(
    connection: Connection,
    query: str,
    *arguments: object,
    row_format: RowFormat,
    consume: Callable[[Columns], Awaitable[None]],
) -> None:
    """Hand the query's rows to `consume` in chunks, holding no more than one at a time."""
    buffer = bytearray()
    width = row_format.dtype.itemsize
    start = len(_HEADER)

    async def flush() -> None:
        nonlocal start
        end = len(buffer) - (len(buffer) - start) % width
        if end > start:
            chunk = row_format.decode(buffer[start:end])
            del buffer[:end]
            start = 0
            await consume(chunk)

    async def receive(data: bytes) -> None:
        buffer.extend(data)
        if len(buffer) > _CHUNK_ROWS * width:
            await flush()

    raw = await driver(connection)
    await raw.copy_from_query(query, *arguments, output=receive, format="binary")
    await flush()
