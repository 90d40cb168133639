from collections.abc import Callable

# Called with the fraction done and what is being done. It may raise to cancel the work.
Progress = Callable[[float, str], None]


def silent(fraction: float, doing: str) -> None:
    """The progress report of a caller that wants none."""
