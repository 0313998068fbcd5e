"""The bound on memory: only a few requests at a time hold a large body or a large answer.

A request takes a turn when either grows large, and keeps it until the client has read the answer.
"""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from starlette.types import Message, Send

from tfsession.core import limits

# The server buffers all that it is handed, but takes no more until the client has read it.
_PIECE_BYTES = 256 * limits.KIB
_T = TypeVar("_T")


class Turns(asyncio.Semaphore):
    """The turns of one worker, and how many requests wait for one."""

    waiting = 0


@dataclass
class Turn:
    """One request's place in the queue."""

    turns: Turns
    is_held: bool = False

    async def take(self) -> None:
        if self.is_held:
            return
        self.turns.waiting += 1
        try:
            self.is_held = await self.turns.acquire()
        finally:
            self.turns.waiting -= 1

    def give_up(self) -> None:
        if self.is_held:
            self.is_held = False
            self.turns.release()

    async def wait_for_client(self, transfer: Awaitable[_T]) -> _T:
        """Wait until the client has sent or read a piece. It may pause while it blocks nobody."""
        if not self.is_held:
            return await transfer
        task = asyncio.ensure_future(transfer)
        try:
            while True:
                await asyncio.wait([task], timeout=limits.STALL_SECONDS)
                if task.done():
                    return task.result()
                if self.turns.waiting:
                    raise TimeoutError
        finally:
            task.cancel()

    async def send_paced(self, message: Message, send: Send) -> None:
        """Send a body at the client's pace. If that is too slow, the server closes the answer."""
        body = message["body"]
        with suppress(TimeoutError):
            async with asyncio.timeout(limits.BODY_SECONDS):
                for start in range(0, len(body), _PIECE_BYTES):
                    piece = {**message, "body": body[start : start + _PIECE_BYTES]}
                    await self.wait_for_client(send({**piece, "more_body": True}))
                await self.wait_for_client(send({**message, "body": b""}))
