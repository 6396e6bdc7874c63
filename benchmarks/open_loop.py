"""Phones that post once a second on a connection each, whether or not the last reply has come.

It speaks HTTP by hand because it shares two cores with the server, and a client library would
take a third of them.
"""

import asyncio
import gc
import json
import re
import resource
import time
from collections import deque

import numpy as np

from benchmarks.crowd import FRAME

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
_DRAIN_S = 4.0


class Connection(asyncio.Protocol):
    def __init__(self, on_reply):
        self._on_reply, self._buffer, self._waiting = on_reply, b"", deque()

    def connection_made(self, transport):
        self.transport = transport

    def post(self, token, body, tag):
        head = b"POST /api/v1/fixes HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %b\r\n"
        head += b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n"
        self._waiting.append(tag)
        self.transport.write(head % (token, len(body)) + body)

    def data_received(self, data):
        self._buffer += data
        while (end := self._buffer.find(b"\r\n\r\n")) >= 0:
            whole = end + 4 + int(_LENGTH.search(self._buffer, 0, end)[1])
            if len(self._buffer) < whole:
                return
            reply, self._buffer = self._buffer[:whole], self._buffer[whole:]
            self._on_reply(self._waiting.popleft(), reply)


class PatientConnection(Connection):
    """As a real phone: while a reply is awaited, fixes gather, and then they go in one request."""

    def __init__(self, on_reply):
        super().__init__(self._answered)
        self._tell, self._held = on_reply, {}

    def post(self, token, body, tag):
        self._token, self._held[tag] = token, body
        self._send_held()

    def _answered(self, tags, reply):
        for tag in tags:
            self._tell(tag, reply)
        self._send_held()

    def _send_held(self):
        if self._held and not self._waiting:
            held, self._held = self._held, {}
            super().post(self._token, b"[%b]" % b",".join(held.values()), list(held))


class Load:
    """Each array is [seconds, phones], timed from when the fix was due to be sent."""

    def __init__(self, port, tokens, crowd, patient=False):
        self._connection = PatientConnection if patient else Connection
        self._port, self._tokens = port, [token.encode() for token in tokens]
        self._lon, self._lat = FRAME.unproject(crowd.positions.T)
        self.verdict_s = np.full(self._lat.shape, np.inf)
        self.stored_s = np.full(self._lat.shape, np.inf)
        self.backlog_fixes = 0

    def run(self, backlog_per_s=0):
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2
        )
        gc.disable()
        asyncio.run(self._run(backlog_per_s))
        gc.enable()
        return self

    def percentile_ms(self, share, warm_up_s, of="verdict_s"):
        """A fix that was refused or went unevaluated is infinitely late."""
        return 1000 * np.quantile(getattr(self, of)[warm_up_s:], share, method="higher")

    async def _connect(self, on_reply):
        loop = asyncio.get_running_loop()
        return (
            await loop.create_connection(
                lambda: self._connection(on_reply), "127.0.0.1", self._port
            )
        )[1]

    async def _run(self, backlog_per_s):
        seconds, phones = self._lat.shape
        connections = [await self._connect(self._note_reply) for _ in range(phones)]
        uploaders = [await self._connect(self._note_backlog) for _ in range(backlog_per_s // 1000)]
        self._started_s, lat, lon = time.time(), self._lat.ravel(), self._lon.ravel()
        uploading = asyncio.create_task(self._upload(uploaders, seconds))
        sent = 0
        while sent < seconds * phones:
            due = min(int((time.time() - self._started_s) * phones) + 1, seconds * phones)
            for number in range(sent, due):
                fix = self._started_s + number / phones, lat[number], lon[number]
                body = b'{"t":%.3f,"lat":%.7f,"lon":%.7f,"accuracy":5}' % fix
                connections[number % phones].post(self._tokens[number % phones], body, number)
            sent = due
            await asyncio.sleep(0.002)
        await uploading
        await asyncio.sleep(_DRAIN_S)
        for connection in connections + uploaders:
            connection.transport.abort()

    def _note_reply(self, number, reply):
        phones = len(self._tokens)
        took_s = time.time() - self._started_s - number / phones
        if reply.startswith(b"HTTP/1.1 200"):
            self.stored_s[divmod(number, phones)] = took_s
            if b'"evaluated":true' in reply:
                self.verdict_s[divmod(number, phones)] = took_s

    async def _upload(self, uploaders, seconds):
        """A thousand old fixes at a time, from one phone after another."""
        count = len(uploaders) * seconds
        old_s = self._started_s - 2000
        fixes = [
            {"t": round(old_s + t, 3), "lat": round(52 + t / 1e6, 7), "lon": 5.0, "accuracy": 5}
            for t in range(1000)
        ]
        body = json.dumps(fixes).encode()
        for number in range(count):
            await asyncio.sleep(self._started_s + number / len(uploaders) - time.time())
            uploaders[number % len(uploaders)].post(
                self._tokens[number % len(self._tokens)], body, None
            )

    def _note_backlog(self, _, reply):
        self.backlog_fixes += 1000 * reply.startswith(b"HTTP/1.1 200")
