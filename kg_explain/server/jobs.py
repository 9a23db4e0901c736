"""Work that takes turns at the model: the most urgent runs, and the rest wait between batches."""

import itertools
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, Literal

from graph_store.errors import KGExplainError, ServiceError
from kg_explain.generators.hosted.watching import watcher

State = Literal["waiting", "running", "done", "cancelled", "failed"]

# Fewer than the threads that serve requests, so that a full queue cannot freeze the page.
MOST_WAITING = 24
_MOST_KEPT = 1000
_SECONDS_TO_STOP = 5


class Urgency(IntEnum):
    """Who goes first. Among equals, the oldest does."""

    LOADING = 0
    LOOKUP = 1
    """Work that asks the generator nothing, and so need not wait for one that hangs."""
    TRIAL = 2
    PROOF = 3
    SCORES = 4
    AUDIT = 5


class Cancelled(BaseException):
    """Not an `Exception`, which an audit would record as one question's failure and go on."""


class BusyError(KGExplainError):
    """The queue is full."""


class MissingError(KGExplainError):
    """Nothing has that id."""


class Job:
    """One piece of work, and how far it has come."""

    def __init__(self, queue: "Jobs", urgency: Urgency, number: int, title: str) -> None:
        self.title = title
        self.id = secrets.token_hex(6)
        self.urgency = urgency
        self.number = number
        self.state: State = "waiting"
        self.stage = "Starting"
        self.done = 0
        self.total: int | None = None
        self.revision = 0
        """Rises whenever the job has more to show."""
        self.error: str | None = None
        self.notice: str | None = None
        self.result: Any = None
        self.cancelled = False
        self._queue = queue
        self._since = time.monotonic()

    @property
    def seconds(self) -> int:
        """How long it has been waiting, or running."""
        return 0 if self.finished else int(time.monotonic() - self._since)

    @property
    def waits_for(self) -> str | None:
        """The title of the job that is ahead of it."""
        ahead = self._queue.in_line()[:1] if self.state == "waiting" else []
        return next((job.title for job in ahead if job is not self), None)

    def turn_to(self, state: State) -> None:
        """Enter a state, and time it."""
        if state != self.state:
            self.state, self._since = state, time.monotonic()

    @property
    def finished(self) -> bool:
        return self.state not in ("waiting", "running")

    def give_way(self) -> None:
        """Return once nothing more urgent is in hand. Raises `Cancelled`."""
        self._queue.wait_for_turn(self)

    def check_cancelled(self) -> None:
        """Raise `Cancelled`, if it has been."""
        if self.cancelled:
            raise Cancelled

    def report(self, stage: str, done: int) -> None:
        """Record progress, and give way."""
        self.stage, self.done = stage, done
        self.give_way()


class Jobs:
    """Each job has a thread, and pauses in `give_way` while another is ahead of it.

    A newcomer starts at once, so it overlaps with the batch in hand. The model and the encoder
    each hold a lock for that moment.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._active: list[Job] = []
        self._known: dict[str, Job] = {}
        self._numbers = itertools.count()

    def start(self, title: str, urgency: Urgency, work: Callable[[Job], None]) -> Job:
        """Queue work, and return at once."""
        with self._changed:
            job = self._enter(title, urgency)
            self._known[job.id] = job
            if len(self._known) > _MOST_KEPT:
                del self._known[next(key for key, old in self._known.items() if old.finished)]
        threading.Thread(target=self._run, args=(job, work), daemon=True).start()
        return job

    @contextmanager
    def turn(self, urgency: Urgency = Urgency.LOOKUP) -> Iterator[Job]:
        """A turn for work that a request waits for."""
        job = self._enter("A request", urgency)
        watching = watcher.set(job)
        try:
            job.give_way()
            yield job
        except Cancelled:
            raise ServiceError("The workbench is stopping. Start it again.") from None
        finally:
            watcher.reset(watching)
            self._leave(job, "done")

    def get(self, job_id: str) -> Job:
        """The job with this id."""
        if job := self._known.get(job_id):
            return job
        raise MissingError("There is no such job. The workbench may have been restarted.")

    def in_line(self) -> list[Job]:
        """Those that have not ended, the one whose turn it is first."""
        with self._changed:
            return sorted(self._active, key=lambda job: (job.urgency, job.number))

    def stoppable(self) -> list[Job]:
        """Those in line that a user began, and may stop."""
        return [j for j in self.in_line() if j.id in self._known and j.urgency > Urgency.LOADING]

    def cancel(self, job: Job) -> None:
        """Stop a job before its next batch, or while it waits for a server."""
        with self._changed:
            job.cancelled = True
            self._changed.notify_all()

    def close(self) -> None:
        """Cancel everything, and give it a moment to stop."""
        with self._changed:
            for job in self._active:
                self.cancel(job)
            self._changed.wait_for(lambda: not self._active, _SECONDS_TO_STOP)

    def wait_for_turn(self, job: Job) -> None:
        """Block until this job is the first in line."""
        with self._changed:
            # It may have just lowered its own urgency.
            self._changed.notify_all()
            while not job.cancelled and job in self._active:
                if job is self.in_line()[0]:
                    job.turn_to("running")
                    return
                job.turn_to("waiting")
                self._changed.wait()
            job.check_cancelled()

    def _enter(self, title: str, urgency: Urgency) -> Job:
        with self._changed:
            # Long jobs leave some room, so that trials go on however many are queued.
            room = MOST_WAITING + 8 * (urgency <= Urgency.TRIAL)
            if len(self._active) >= room:
                raise BusyError(f"{len(self._active)} jobs are waiting. Wait, or cancel one.")
            job = Job(self, urgency, next(self._numbers), title)
            self._active.append(job)
            return job

    def _leave(self, job: Job, state: State) -> None:
        with self._changed:
            self._active.remove(job)
            job.state, job.notice = state, None
            self._changed.notify_all()

    def _run(self, job: Job, work: Callable[[Job], None]) -> None:
        state: State = "failed"
        watcher.set(job)
        try:
            job.give_way()
            work(job)
            state = "done"
        except Cancelled:
            state = "cancelled"
        except KGExplainError as error:
            job.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A job failed.")
            job.error = f"Unexpected {type(error).__name__}: {error}"
        finally:
            self._leave(job, state)
