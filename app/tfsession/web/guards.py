"""Lets a request in: holds it to the size limits, and does its work within the other bounds."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from tfsession.core import budget, limits
from tfsession.core.findings import Problem, TooLargeError, too_large
from tfsession.web.turns import Turn

# Small requests never wait behind a large one. More threads would only share the GIL.
_SMALL = ThreadPoolExecutor(1, "small")
_LARGE = ThreadPoolExecutor(1, "large")
_TOO_SLOW = (
    f"The body did not arrive within {limits.BODY_SECONDS} seconds, "
    f"or it stopped for {limits.STALL_SECONDS} while others were waiting."
)


async def answer(
    request: Request, most: int, work: Callable[[bytes], Response], *, is_light: bool = False
) -> Response:
    """Read a body of at most `most` bytes, and do the work where it cannot stall other requests.

    `work` may run twice. `is_light` says that it takes a few milliseconds for any tiny request.
    """
    query_size = len(request.scope["query_string"])
    if query_size > limits.HEAD_BYTES:
        raise too_large("The query", limits.HEAD_BYTES)
    turn: Turn = request.scope["turn"]
    body = await _receive(request, most, turn) if request.method == "POST" else b""
    size = query_size + len(body)

    def within_budget() -> Response:
        with budget.of(limits.REQUEST_STEPS):
            return work(body)

    if is_light and size <= limits.INLINE_BYTES:
        return within_budget()
    thread = _SMALL if size <= limits.SMALL_REQUEST_BYTES else _LARGE
    response = await asyncio.wrap_future(thread.submit(within_budget))
    if len(response.body) <= limits.ANSWER_BYTES or turn.is_held:
        return response
    if turn.turns.locked():
        # Any number of requests may be waiting, so none of them keeps its answer meanwhile.
        del response
        await turn.take()
        return await asyncio.wrap_future(thread.submit(within_budget))
    await turn.take()
    return response


async def _receive(request: Request, most: int, turn: Turn) -> bytes:
    """Read the body, counting it as it streams in."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared[:20]) > most:
        raise past_limit("request", most)
    if request.headers.get("content-encoding", "identity") != "identity":
        raise HTTPException(415, "A compressed body is not supported. Send it as it is.")
    chunks, size, has_more = [], 0, True
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            while has_more:
                message = await turn.wait_for_client(request.receive())
                if message["type"] == "http.disconnect":
                    raise ClientDisconnect
                chunk, has_more = message.get("body", b""), message.get("more_body", False)
                size += len(chunk)
                if size > most:
                    raise past_limit("request", most)
                if size > limits.ENVELOPE_BYTES:
                    await turn.take()
                chunks.append(chunk)
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, _TOO_SLOW) from None
    return b"".join(chunks)


def past_limit(what: str, most: int) -> TooLargeError:
    detail = f"The {what} is larger than the limit of {limits.size_name(most)}."
    fix = "Send only the part that matters. The command line takes larger models and logs."
    return TooLargeError(Problem("", detail, fix))
