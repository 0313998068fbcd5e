"""Threads, the budget and turns. The application runs in this process, so nothing is timed."""

import asyncio
import threading

import httpx
import pytest

from tfsession import rules
from tfsession.core import budget, limits, wire
from tfsession.core.findings import TooLargeError
from tfsession.web import create_app

COMPOSE = "/api/v1/compose/ConfigProto"
REGISTER = "/api/v1/compose/RegisterGraphRequest"
MANY_VALUES = "device_filters: [{} '/job:a']"
LARGE_GRAPH = wire.delimited_field(
    2, wire.delimited_field(1, wire.delimited_field(1, b"n" * 2 * limits.MIB))
)


def post(address, **options):
    async def send():
        transport = httpx.ASGITransport(create_app())
        async with httpx.AsyncClient(transport=transport, base_url="http://test") as client:
            return await client.post(address, **options)

    return asyncio.run(send())


def test_work_is_refused_only_within_a_budget():
    budget.spend(10**9)
    with budget.of(10):
        budget.spend(10)
        with pytest.raises(TooLargeError, match="limit of 10"):
            budget.spend(1)


@pytest.mark.parametrize(
    ("address", "options", "thread"),
    [
        (COMPOSE, {"json": {"placement_period": 1}}, "MainThread"),
        (COMPOSE, {"content": MANY_VALUES.format('"/job:a",' * 500)}, "small"),
        ("/", {"data": {"action": "read", "paste": "1001"}}, "small"),
        ("/api/v1/check", {"json": {"input": "1001", "tf": "all"}}, "small"),
        (f"{REGISTER}?force", {"content": LARGE_GRAPH}, "large"),
    ],
    ids=range(5),
)
def test_work_runs_on_the_thread_for_its_size(monkeypatch, address, options, thread):
    checked_in, check = set(), rules.check

    def noting(*arguments):
        checked_in.add(threading.current_thread().name.partition("_")[0])
        return check(*arguments)

    monkeypatch.setattr(rules, "check", noting)
    post(address, **options)
    assert checked_in == {thread}


@pytest.mark.parametrize(
    "text",
    [
        "config = tf.ConfigProto(placement_period=1)\n" + "y=1\n" * 1900,
        "device_filters: [" + '"",' * 2500 + '""]',
    ],
    ids=["tokens", "values"],
)
@pytest.mark.slow
def test_the_parts_of_a_request_share_one_budget(text):
    assert post(f"{COMPOSE}?force", files=[("input", (None, text))]).status_code == 200
    refusal = post(f"{COMPOSE}?force", files=[("input", (None, text))] * limits.INPUTS)
    assert refusal.status_code == 413
    assert f"{limits.REQUEST_STEPS:,}" in refusal.json()["detail"]


class Client:
    """One request, from a client that sends and reads only as far as it is allowed."""

    def __init__(self, app, address, body, *, sends=True, reads=True):
        self.body, self.sends = body, sends
        self.may_read = asyncio.Event()
        if reads:
            self.may_read.set()
        self.status, self.pieces, self.is_complete = None, [], False
        path, _, query = address.partition("?")
        scope = {
            "type": "http",
            "scheme": "http",
            "method": "POST",
            "path": path,
            "query_string": query.encode(),
            "headers": [],
        }
        self.task = asyncio.create_task(app(scope, self.receive, self.send))

    async def receive(self):
        if self.body is None:
            await asyncio.Event().wait()
        body, self.body = self.body, None
        return {"type": "http.request", "body": body, "more_body": not self.sends}

    async def send(self, message):
        if message["type"] == "http.response.start":
            self.status = message["status"]
            return
        if self.pieces:
            await self.may_read.wait()
        self.pieces.append(message["body"])
        self.is_complete = not message.get("more_body")


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


SMALL_GRAPH = wire.delimited_field(
    2, wire.delimited_field(1, wire.delimited_field(1, b"n" * 600 * limits.KIB))
)


@pytest.mark.parametrize("graph", [LARGE_GRAPH, SMALL_GRAPH], ids=["large body", "small body"])
def test_only_a_few_unread_answers_are_held_and_all_arrive_in_the_end(monkeypatch, graph):
    monkeypatch.setattr(limits, "STALL_SECONDS", 100)

    async def scenario():
        app, address = create_app(), f"{REGISTER}?force&to=hex"
        clients = [Client(app, address, graph, reads=False) for _ in range(limits.UPLOADS + 3)]
        await until(lambda: sum(bool(each.pieces) for each in clients) >= limits.UPLOADS)
        # This goes through the same thread, so all that could start has started when it is done.
        other = Client(app, f"{REGISTER}?force", SMALL_GRAPH)
        await other.task
        assert other.is_complete
        assert sum(bool(each.pieces) for each in clients) == limits.UPLOADS
        assert max(len(piece) for each in clients for piece in each.pieces) < limits.ANSWER_BYTES

        for each in clients:
            each.may_read.set()
        await asyncio.gather(*(each.task for each in clients))
        assert {b"".join(each.pieces).decode().strip() for each in clients} == {graph.hex()}

    asyncio.run(scenario())


@pytest.mark.parametrize("stops", ["sends", "reads"])
def test_a_stalled_client_loses_its_turn_only_when_another_waits(monkeypatch, stops):
    monkeypatch.setattr(limits, "STALL_SECONDS", 0.02)
    monkeypatch.setattr(limits, "UPLOADS", 1)

    async def scenario():
        app, address = create_app(), f"{REGISTER}?force"
        stalled = Client(app, address, LARGE_GRAPH, **{stops: False})
        await until(lambda: stalled.body is None)
        await asyncio.sleep(0.2)
        assert not stalled.task.done()

        other = Client(app, address, LARGE_GRAPH)
        await until(lambda: other.task.done() and stalled.task.done())
        assert b"".join(other.pieces) == LARGE_GRAPH
        ending = {"sends": (408, True), "reads": (200, False)}
        assert (stalled.status, stalled.is_complete) == ending[stops]

    asyncio.run(scenario())


def test_an_answer_that_is_never_read_is_dropped_in_the_end(monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.2)

    async def scenario():
        client = Client(create_app(), f"{REGISTER}?force", LARGE_GRAPH, reads=False)
        await until(client.task.done)
        assert (client.status, client.is_complete) == (200, False)

    asyncio.run(scenario())


@pytest.mark.parametrize("route", ["check", "scan"])
def test_each_release_counts_against_the_budget(route):
    body = {"input": "allow_soft_placement: true\n" + MANY_VALUES.format('"/job:a",' * 3000)}
    assert post(f"/api/v1/{route}", json=body).status_code == 200
    assert post(f"/api/v1/{route}?tf=all", json=body).status_code == 413
