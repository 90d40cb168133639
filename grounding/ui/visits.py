"""Stopping work that nobody is waiting for any more."""

import threading
from collections import OrderedDict
from dataclasses import dataclass

MOST_VISITS = 2000


class Abandoned(Exception):
    """The visitor has moved on."""


@dataclass
class Visit:
    """What one tab of one browser asked for last. Long work compares itself with this as it goes."""

    upload: str | None = None
    sentence: str | None = None  # None until one is asked of this upload
    unanswered: bool = False
    shown: str | None = None  # the upload that is on the page
    stopped_ms: float = 0  # when Stop was last pressed, by the page's clock

    def note(self, upload: str | None, sentence: str | None) -> None:
        self.upload, self.sentence, self.unanswered = upload, sentence, True

    def check(self, upload: str | None, is_wanted: bool) -> None:
        if upload != self.upload or not is_wanted:
            raise Abandoned


class Visits:
    def __init__(self) -> None:
        self._visits: OrderedDict[str | None, Visit] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, session: str | None) -> Visit:
        with self._lock:
            visit = self._visits.setdefault(session, Visit())
            self._visits.move_to_end(session)
            if len(self._visits) > MOST_VISITS:
                self._visits.popitem(last=False)
            return visit

    def end(self, session: str | None) -> None:
        with self._lock:
            self._visits.pop(session, Visit()).upload = None
