"""Sharing the processor among callers: the job with the least work left goes first, one piece at a time."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from grounding.core.errors import SetupError
from grounding.core.progress import Progress, silent

T = TypeVar("T")

POLL_S = 0.1
PLACE_KEPT_S = 0.5  # between two of its pieces; a caller that stays away longer holds nobody up


@dataclass(eq=False)
class _Job:
    work_left: float
    working: bool = False
    last_seen: float = field(default_factory=time.monotonic)


class Line:
    def __init__(self, workers: int) -> None:
        self.workers, self.most_waiting = workers, math.inf
        self._jobs: list[_Job] = []  # in order of arrival
        self._changed = threading.Condition()

    def in_turn(self, pieces: Iterable[T], work: float, each: float = 0, progress: Progress = silent) -> Iterator[T]:
        """Yields the lazy `pieces`, making each in its turn. Each takes `each` off the job's `work`."""
        job, remaining = _Job(work), iter(pieces)
        with self._changed:
            if len(self._jobs) >= self.workers + self.most_waiting:
                raise SetupError("The app is busy with other files. Try again in a few minutes.")
            self._jobs.append(job)
        try:
            while True:
                while place := self._place(job):
                    progress(
                        1 - job.work_left / work if work else 0, f"Waiting for other files: number {place} in line"
                    )
                try:
                    piece = next(remaining)
                except StopIteration:
                    return
                job.work_left, job.last_seen, job.working = max(0, job.work_left - each), time.monotonic(), False
                with self._changed:
                    self._changed.notify_all()
                yield piece
        finally:
            with self._changed:
                self._jobs.remove(job)
                self._changed.notify_all()

    def once(self, compute: Callable[[], T], work: float = 0, progress: Progress = silent) -> T:
        [value] = self.in_turn((compute() for _ in range(1)), work, work, progress)
        return value

    def _place(self, job: _Job) -> int:
        """Waits a little for the job's turn. Returns its place among those that wait, or 0 once it may work."""

        def place() -> int:
            job.last_seen = time.monotonic()
            ranked = sorted(self._jobs, key=lambda other: other.work_left)
            ahead = {other for other in ranked[: ranked.index(job)] if job.last_seen - other.last_seen < PLACE_KEPT_S}
            return max(0, len(ahead | {other for other in ranked if other.working}) + 1 - self.workers)

        with self._changed:
            job.working = self._changed.wait_for(lambda: not place(), POLL_S)
            return 0 if job.working else max(1, place())


# Each kind of work has its own line, and what is cached stands in none. Work is counted in rough seconds.
CLIPS = Line(2)  # encoding their frames
PHOTOS = Line(2)  # decoding and encoding them
COPIES = Line(2)  # reading a clip's packets, and making stills and copies of it
LINES = (CLIPS, PHOTOS, COPIES)
