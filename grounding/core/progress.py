from collections.abc import Callable
from contextvars import ContextVar

# Called with the fraction done and what is being done. It may raise to cancel the work.
Progress = Callable[[float, str], None]

# Hears of the work that was given no report of its own. The app sets it for each call.
listener: ContextVar[Progress | None] = ContextVar("listener", default=None)


def silent(fraction: float, doing: str) -> None:
    """The progress report of a caller that gave none."""
    if report := listener.get():
        report(fraction, doing)
