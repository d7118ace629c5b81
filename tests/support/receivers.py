"""Real HTTP and SMTP receivers on loopback."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from email import message_from_bytes, policy

from aiohttp import web
from aiosmtpd.smtp import SMTP

HANG = "hang"
URL_SECRET = "s3cret-token"
REPLY_BODY = "words of the receiver"


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Receiver:
    """Gives its `answers` in turn, each HANG or (status, headers), and then 200."""

    answers: list
    url: str = ""
    requests: list = field(default_factory=list)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    async def handle(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        self.requests.append(Received(request.path_qs, headers, await request.read()))
        answer = self.answers.pop(0) if self.answers else (200, {})
        if answer == HANG:
            await self.released.wait()
            answer = (500, {})
        return web.Response(status=answer[0], headers=answer[1], text=REPLY_BODY)

    async def received(self, count=1):
        async with asyncio.timeout(60):
            while len(self.requests) < count:
                await asyncio.sleep(0.02)
        return self.requests[count - 1]


@asynccontextmanager
async def http_receiver(*answers):
    receiver = Receiver(list(answers))
    runner = web.ServerRunner(web.Server(receiver.handle, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    receiver.url = f"http://127.0.0.1:{runner.addresses[0][1]}/hook/{URL_SECRET}"
    try:
        yield receiver
    finally:
        receiver.released.set()
        await runner.cleanup()


@dataclass
class Mailbox:
    port: int = 0
    mails: list = field(default_factory=list)

    async def handle_DATA(self, server, session, envelope):
        mail = message_from_bytes(envelope.content, policy=policy.default)
        self.mails.append((envelope.rcpt_tos, mail))
        return "250 OK"


@asynccontextmanager
async def smtp_receiver(ssl=None, **options):
    mailbox = Mailbox()
    async with await asyncio.get_running_loop().create_server(
        lambda: SMTP(mailbox, hostname="mail.test", **options), "127.0.0.1", 0, ssl=ssl
    ) as server:
        mailbox.port = server.sockets[0].getsockname()[1]
        yield mailbox
