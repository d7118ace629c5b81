"""FIRSTCALL_DATABASE_URL as providers hand it out: TCP, TLS and a password."""

import asyncio
import ssl
from contextlib import closing, suppress
from urllib.parse import parse_qs, quote, urlsplit

import asyncpg
import pytest

from app import embedded
from tests.embedded.support import error_line, server_names
from tests.support.deployment import run

PASSWORD = "p@ss/w:rd%41 #?&é"
SSL_REQUEST = bytes.fromhex("0000000804d2162f")


async def pipe(reader, writer):
    with closing(writer), suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()


@pytest.fixture(scope="module")
async def provider(data_dir, postgres_url, tmp_path_factory):
    """The address of a TLS-only front to the tests' PostgreSQL, and its certificate."""
    admin = await asyncpg.connect(postgres_url)
    await admin.execute(f"CREATE ROLE tenant LOGIN PASSWORD '{PASSWORD}'")
    await admin.execute("CREATE DATABASE hosted OWNER tenant")
    rules = data_dir / "postgres/data/pg_hba.conf"
    rules.write_text("local all tenant scram-sha-256\n" + rules.read_text())
    await admin.execute("SELECT pg_reload_conf()")
    await admin.close()

    folder = tmp_path_factory.mktemp("tls")
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=provider"
    names = ("-addext", "subjectAltName=IP:127.0.0.1")
    openssl = embedded.program_path(data_dir, "openssl")
    made = await run(openssl, *request.split(), *names, env={}, cwd=folder)
    assert made.code == 0, made.stderr
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "cert", folder / "key")
    (sockets,) = parse_qs(urlsplit(postgres_url).query)["host"]

    async def forward(reader, writer):
        with closing(writer), suppress(OSError):
            if await reader.readexactly(8) == SSL_REQUEST:
                writer.write(b"S")
                await writer.start_tls(tls)
                answers, requests = await asyncio.open_unix_connection(f"{sockets}/.s.PGSQL.5432")
                await asyncio.gather(pipe(reader, requests), pipe(answers, writer))

    async with await asyncio.start_server(forward, "127.0.0.1", 0) as front:
        yield f"127.0.0.1:{front.sockets[0].getsockname()[1]}", folder / "cert"


async def test_a_providers_url_serves_and_dumps(unused, provider, fresh, data_dir):
    address, _ = provider
    options = "sslmode=require&channel_binding=require&connect_timeout=10"
    url = f"postgres://tenant:{quote(PASSWORD, safe='')}@{address}/hosted?{options}"
    async with unused.serve(database_url=url, redis_url=fresh.redis_url) as api:
        written = (await api.create_server()).name
        assert written in await server_names(api)
    assert not unused.data_dir.exists()

    printed = await unused.output("db", "url", database_url=url)
    assert printed.startswith("postgresql://")
    # The front ends TLS, so PostgreSQL behind it cannot bind the channel.
    pg_dump = embedded.program_path(data_dir, "pg_dump")
    dump = await run(pg_dump, printed, env={"PGCHANNELBINDING": "disable"})
    assert written in dump.stdout, dump.stderr


async def test_a_wrong_password_is_named_but_not_shown(unused, provider):
    address, certificate = provider
    url = (
        f"postgres://tenant:hunter2@{address}/hosted?sslmode=verify-full&sslrootcert={certificate}"
    )
    line = error_line(await unused.command("serve", "--port", "0", database_url=url))
    assert "password authentication failed" in line
    assert "FIRSTCALL_DATABASE_URL" in line
    assert "hunter2" not in line
