"""Spreading an audit over a Ray cluster: one worker a node or GPU, and no shared disk."""

import os
import pickle
import socket
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from graph_store.errors import InputError, KGExplainError, ServiceError
from kg_explain.audits.examine import Outcome, examine, failure
from kg_explain.audits.questions import Item, are_traces
from kg_explain.pipeline.explainer import Explainer

_ATTEMPTS = 3
_START_SECONDS = 900
# Workers need these to reach the user's own servers. They travel in memory only.
_SECRETS = (
    "OPENAI_API_KEY",
    "OPENAI_CUSTOM_HEADERS",
    "NEO4J_USERNAME",
    "NEO4J_PASSWORD",
    "HF_TOKEN",
)


class AuditWorker:
    """Loads the graph and the models once, then answers one question at a time."""

    def start(self, parts: bytes, secrets: dict[str, str], traces: bool) -> str | None:
        """None when ready, or else what the user must mend."""
        os.environ.update(secrets)
        try:
            # Unpacked only now, since a store on a server needs those credentials.
            self._explainer = Explainer(**pickle.loads(parts))
            self._explainer.load(for_traces=traces)
        except KGExplainError as error:
            return str(error)
        return None

    def examine(self, item: Item) -> Outcome:
        return examine(self._explainer, item)


class _Seat(NamedTuple):
    """A worker's share of one node."""

    node: str
    cpus: float
    gpus: int


@dataclass(frozen=True)
class _Task:
    worker: Any
    seat: _Seat
    item: Item | None
    """None while the worker is starting."""


def examine_on_cluster(
    address: str, explainer: Explainer, items: Sequence[Item]
) -> Iterator[Outcome]:
    """Outcomes as they finish. A question whose worker dies goes to another."""
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs Ray. Install kg-explain with its extra, [ray].") from None
    ours = not ray.is_initialized()
    if ours:
        _connect(ray, address)
    pool = _Pool(ray, explainer, items)
    try:
        yield from pool.run()
    finally:
        pool.close()
        if ours:
            ray.shutdown()


def _connect(ray: Any, address: str) -> None:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        if address not in ("auto", "local"):
            # Ray itself keeps trying a dead address for many minutes.
            place = urlsplit(address if "://" in address else f"//{address}")
            socket.create_connection((place.hostname, place.port or 6379), timeout=10).close()
        ray.init(address=address, logging_level="ERROR", log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise ServiceError(
            f"No Ray cluster answers at {address} ({error}). Check it with `ray status`."
        ) from error


class _Pool:
    def __init__(self, ray: Any, explainer: Explainer, items: Sequence[Item]) -> None:
        self._ray = ray
        self._waiting = deque(items)
        self._open = len(items)
        self._traces = are_traces(items)
        self._parts = ray.put(ray.cloudpickle.dumps(_portable(explainer)))
        self._tasks: dict[Any, _Task] = {}
        self._idle: list[_Task] = []
        self._deaths: Counter[str | None] = Counter()

    def run(self) -> Iterator[Outcome]:
        nodes = [
            node for node in self._ray.nodes() if node["Alive"] and node["Resources"].get("CPU")
        ]
        if not nodes:
            raise ServiceError(
                "The Ray cluster has no node with a CPU. Start one with `ray start`."
            )
        # Every node gets a worker before any gets a second.
        seats = [seat for row in zip_longest(*map(_seats, nodes)) for seat in row if seat]
        for seat in seats[: self._open]:
            self._start(seat)
        while self._open:
            while self._idle and self._waiting:
                free, item = self._idle.pop(), self._waiting.popleft()
                self._tasks[free.worker.examine.remote(item)] = _Task(free.worker, free.seat, item)
            working = any(task.item for task in self._tasks.values())
            ready, _ = self._ray.wait(
                list(self._tasks), timeout=None if working else _START_SECONDS
            )
            if not ready:
                raise ServiceError("No Ray worker started. Free a node, then run this again.")
            if outcome := self._collect(ready[0]):
                self._open -= 1
                yield outcome

    def close(self) -> None:
        for task in (*self._tasks.values(), *self._idle):
            self._ray.kill(task.worker)

    def _start(self, seat: _Seat) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        # Soft, so that the worker goes elsewhere if its node is gone.
        pinned = NodeAffinitySchedulingStrategy(seat.node, soft=True)
        needs = {"num_cpus": seat.cpus, "num_gpus": seat.gpus, "scheduling_strategy": pinned}
        worker = self._ray.remote(AuditWorker).options(**needs).remote()
        secrets = {name: os.environ[name] for name in _SECRETS if name in os.environ}
        self._tasks[worker.start.remote(self._parts, secrets, self._traces)] = _Task(
            worker, seat, None
        )

    def _collect(self, reference: Any) -> Outcome | None:
        task = self._tasks.pop(reference)
        try:
            reply: Outcome | str | None = self._ray.get(reference)
        except self._ray.exceptions.RayError as error:
            return self._replace(task, str(error).strip().splitlines()[-1])
        self._idle.append(task)
        if isinstance(reply, str):
            raise InputError(f"On a Ray worker: {reply}")
        self._deaths[None] = 0
        return reply

    def _replace(self, task: _Task, cause: str) -> Outcome | None:
        self._ray.kill(task.worker)
        key = None if task.item is None else task.item.key
        self._deaths[key] += 1
        if task.item is None and self._deaths[key] >= _ATTEMPTS:
            raise ServiceError(f"Ray workers do not start ({cause}). Is kg-explain on every node?")
        self._start(task.seat)
        if task.item is not None and self._deaths[key] >= _ATTEMPTS:
            return failure(
                task.item, f"Its worker died {_ATTEMPTS} times: {cause}", service_failed=True
            )
        if task.item is not None:
            self._waiting.appendleft(task.item)
        return None


def _seats(node: dict[str, Any]) -> list[_Seat]:
    """One for each GPU, with the CPUs shared out; or one for the whole node."""
    cpus, gpus = node["Resources"]["CPU"], int(node["Resources"].get("GPU", 0))
    count = max(gpus, 1)
    # Ray takes whole CPUs, or a fraction of one.
    share = cpus // count or int(100 * cpus / count) / 100
    return [_Seat(node["NodeID"], share, min(gpus, 1))] * count


def _portable(explainer: Explainer) -> dict[str, Any]:
    """A graph in memory travels whole; one on a server travels as its address."""
    return {
        "settings": explainer.settings,
        "store": explainer.store,
        "generator": explainer.generator,
        "retriever": explainer.retriever,
        "same": explainer.own_same,
    }
