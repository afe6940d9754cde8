"""Readers as the server sees them. They share its two cores, so they speak HTTP as cheaply as they can."""

import asyncio
import json
import time
from dataclasses import dataclass, field
from itertools import count
from random import Random

SAVE_EVERY_S, OPEN_EVERY_S = 2, 60
CSRF_TOKEN = "a" * 32


@dataclass
class Reader:
    session: str
    cases: list[str]
    revisions: "count[int]" = field(default_factory=lambda: count(1))

    def answer(self) -> bytes:
        number = next(self.revisions)
        lesion = {"zone": "PZ", "t2": 1 + number % 5, "dwi": 3, "dce": False}
        edit = {
            "writer": "tab",
            "number": number,
            "base": 0,
            "active_ms": 1000,
            "answer": {"lesions": [lesion]},
        }
        return json.dumps(edit).encode()


@dataclass
class Tally:
    save_s: list[float] = field(default_factory=list)
    open_s: list[float] = field(default_factory=list)
    errors: int = 0


class Connection:
    def __init__(self, port: int, reader: Reader, tally: Tally) -> None:
        self._port, self._tally = port, tally
        self._headers = (
            f"Host: 127.0.0.1:{port}\r\nCookie: sessionid={reader.session}; csrftoken={CSRF_TOKEN}\r\n"
            f"X-CSRFToken: {CSRF_TOKEN}\r\nContent-Type: application/json\r\n"
        )

    async def __aenter__(self) -> "Connection":
        self._in, self._out = await asyncio.open_connection("127.0.0.1", self._port, limit=2**22)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._out.close()

    async def ask(self, path: str, body: bytes = b"") -> bytes:
        start = f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nContent-Length: {len(body)}\r\n"
        self._out.write(f"{start}{self._headers}\r\n".encode() + body)
        head = (await self._in.readuntil(b"\r\n\r\n")).lower()
        self._tally.errors += not head.startswith(b"http/1.1 200")
        if b"content-length:" in head:
            return await self._in.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        return await self._in.readuntil(b"0\r\n\r\n")

    async def open_case(self, case: str) -> None:
        series = json.loads(await self.ask(f"{case}case/"))["series"]
        for number, one in enumerate(series):
            if one["is_preferred"]:
                await self.ask(f"{case}volumes/{number}/")


async def evening(port: int, readers: list[Reader], seconds: float) -> Tally:
    """A save is timed from when it was due, so that a slow server cannot hide behind a slower pace."""
    tally, start = Tally(), time.monotonic() + 1

    async def at(moment: float) -> float:
        await asyncio.sleep(moment - time.monotonic())
        return moment

    async def save(reader: Reader, phase: float) -> None:
        async with Connection(port, reader, tally) as connection:
            for step in range(int(seconds / SAVE_EVERY_S)):
                due = await at(start + (step + phase) * SAVE_EVERY_S)
                await connection.ask(f"{reader.cases[0]}draft/", reader.answer())
                tally.save_s.append(time.monotonic() - due)

    async def go_on(reader: Reader, phase: float) -> None:
        """Submits a case, and opens the next."""
        for step in range(int(seconds / OPEN_EVERY_S)):
            due = await at(start + (step + phase) * OPEN_EVERY_S)
            async with Connection(port, reader, tally) as connection:
                await connection.ask(f"{reader.cases[step + 1]}submit/", reader.answer())
                await connection.open_case(reader.cases[step + 2])
            tally.open_s.append(time.monotonic() - due)

    random = Random(0)
    await asyncio.gather(*(act(reader, random.random()) for reader in readers for act in (save, go_on)))
    return tally


async def saves_a_second(port: int, readers: list[Reader], seconds: float) -> float:
    """Each reader saves again as soon as the last is acknowledged."""
    tally, end = Tally(), time.monotonic() + seconds

    async def save(reader: Reader) -> None:
        async with Connection(port, reader, tally) as connection:
            while (began := time.monotonic()) < end:
                await connection.ask(f"{reader.cases[0]}draft/", reader.answer())
                tally.save_s.append(time.monotonic() - began)

    await asyncio.gather(*map(save, readers))
    if tally.errors:
        raise RuntimeError(f"{tally.errors} saves failed.")
    return len(tally.save_s) / (time.monotonic() - end + seconds)
